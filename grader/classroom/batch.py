"""Grades a class: from the download to the files that go back to the platform."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from grader.classroom import workers
from grader.classroom.attention import Concern
from grader.classroom.changes import HEADER, Changes
from grader.classroom.desk import Desk, Done, Job
from grader.classroom.downloads import read_download
from grader.classroom.gradebook import Gradebook, open_gradebook
from grader.classroom.marks import MARKS, Marks, marks_files, read_marks
from grader.classroom.marks_sheet import write_extended
from grader.classroom.matching import Matching, match
from grader.classroom.output import FEEDBACK, REPORTS, Output, writing
from grader.classroom.platforms.moodle import feedback_name
from grader.classroom.roster import read_roster
from grader.classroom.spreadsheet import file_names, write_sheet
from grader.classroom.tally import Tally
from grader.course.assignment import Plan, load
from grader.model.errors import UsageError


@dataclass(frozen=True)
class Options:
    roster: Path | None = None
    groups: Path | None = None
    marks: tuple[Path, ...] = ()
    platform: str | None = None
    column: str | None = None
    scale: bool | None = None
    pages: bool = True
    hints_only: bool = False
    missing_as_zero: bool = False
    auto_only: bool = False
    jobs: int | None = None


class Run(NamedTuple):
    platform: str
    tally: Tally
    moved: int | None
    """How many students moved, if this is a second run."""
    gradebook: tuple[str, int] | None
    """The file to upload, and how many marks it holds."""


def _jobs(matching: Matching, marks: Marks) -> list[Job]:
    names = file_names(person.ids[0] for entry in matching.entries for person in entry.people)
    return [
        Job(
            tuple(person.ids[0] for person in entry.people),
            tuple(next(names) for _ in entry.people),
            entry.submission,
            marks.typed.get(entry.student, {}),
        )
        for entry in matching.entries
    ]


def _estimated_seconds(plan: Plan, jobs: list[Job], options: Options) -> float:
    each = 0.0005 + 0.002 * options.pages + 0.01 * plan.spec.variants
    return sum(each + sum(file.size for file in job.submission.files) / 1e8 for job in jobs if job.submission)


def _gradebook_scores(gradebook: Gradebook, tally: Tally, matching: Matching, options: Options) -> dict[int, float]:
    scores = {}
    for row in tally.rows:
        person, score = row.person, row.score
        student, standing = person.ids[0], gradebook.standing(person)
        if row.status == "missing" and options.missing_as_zero and student not in matching.in_doubt:
            score = 0
        if (
            person.row is None
            or score is None
            or row.is_disputed
            or (row.status == "pending" and not options.auto_only)
        ):
            continue
        # Nothing readable is no reason to replace a grade that a person entered.
        if gradebook.is_excused(person) or (standing.strip("0.,") and row.status in ("missing", "invalid")):
            tally.concerns.append(Concern("gradebook", student, f'The gradebook has "{standing}", which was left.'))
        else:
            scores[person.row] = score
    return scores


def _moodle_feedback(output: Output, tally: Tally) -> None:
    import zipfile

    with zipfile.ZipFile(output.stage / "moodle-feedback.zip", "w") as archive:
        for row in tally.rows:
            if row.person.row is not None and row.score is not None:
                page = (output.stage / FEEDBACK / f"{row.file_name}.html").read_bytes()
                archive.writestr(
                    zipfile.ZipInfo(feedback_name(row.person.name, row.person.ids[0])), page, zipfile.ZIP_DEFLATED
                )


def run_batch(
    plan: Plan,
    source: Path,
    out: Path,
    options: Options,
    progress: Callable[[Iterator[Done], int], Iterable[Done]] | None = None,
) -> Run:
    plan.require_private()
    plan.require_clear_deadlines()
    if out.resolve() == source.resolve() or (options.groups and not options.roster):
        raise UsageError(
            "--groups needs --roster."
            if options.groups and not options.roster
            else "--out must not be the folder of submissions."
        )
    load(plan.course, plan.id, "anyone")  # A broken course stops here, and forked workers inherit a sound one.
    if options.pages:
        from grader.classroom import page  # Likewise loaded once, and not in each worker.
    roster = read_roster(options.roster, options.groups) if options.roster else None
    gradebook = open_gradebook(roster, plan, options.column, options.scale) if roster else None
    platform, download = read_download(
        source, options.platform, [out, *filter(None, (options.roster, options.groups, *options.marks))]
    )
    matching = match(download, platform.name, roster)
    del download
    with writing(out) as output:
        marks_as_read, changes = hash(output.marks()), Changes(out / REPORTS, plan.id)
        marks = read_marks([*marks_files(out), *options.marks], plan, matching.entries)
        tally, jobs = Tally(plan, matching, marks), _jobs(matching, marks)
        desk = Desk(
            plan.course,
            plan.id,
            output.stage,
            None if not options.pages else "live" if options.hints_only else "student",
        )
        results = workers.each(
            desk, jobs, options.jobs or workers.worthwhile_jobs(_estimated_seconds(plan, jobs, options)), desk.failed
        )
        with (output.stage / REPORTS).open("wb") as reports:
            for done, entry, job in zip(
                progress(results, len(jobs)) if progress else results, matching.entries, jobs, strict=True
            ):
                tally.add(entry, job, done)
                for student, line in zip(job.students, done.lines, strict=True):
                    reports.write(line)
                    changes.add(student, line)
        tally.finish()
        moved, scores = changes.finish(), _gradebook_scores(gradebook, tally, matching, options) if gradebook else {}
        write_sheet(output.stage / "grades.csv", tally.grades())
        write_sheet(output.stage / "attention.csv", [Concern._fields, *tally.concerns])
        if changes.is_rerun:
            write_sheet(output.stage / "changes.csv", [HEADER, *moved])
        if tally.unlisted or not (out / MARKS).exists():
            write_extended(output.stage / MARKS, output.marks(), plan, tally.unlisted)
        if gradebook:
            (output.stage / gradebook.file_name).write_bytes(gradebook.filled(scores))
        if options.pages:
            (output.stage / "class.html").write_bytes(page.class_page(tally).encode())
            if roster and roster.platform == "moodle":
                _moodle_feedback(output, tally)
        output.publish(marks_as_read)
    return Run(
        platform.name,
        tally,
        len(moved) if changes.is_rerun else None,
        (gradebook.file_name, len(scores)) if gradebook else None,
    )
