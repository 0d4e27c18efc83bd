"""Grades a class: from the downloads to the files that go back to the platform."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timezone
from pathlib import Path
from typing import Literal, NamedTuple

from grader import progress
from grader.batch import workers
from grader.batch.class_results import ClassResults, Row
from grader.batch.downloads import read_download
from grader.batch.gradebook import gradebook_scores, open_gradebook
from grader.batch.marks_reading import MARKS, Marks, find_sheets, read_marks
from grader.batch.marks_sheet import write_extended
from grader.batch.memory import Memory, read_memory
from grader.batch.output import (
    CHANGES,
    FEEDBACK,
    HISTORY,
    MARKING_PAGE,
    OUTPUTS,
    REPORTS,
    Output,
    require_apart,
    writing,
)
from grader.batch.previous import PreviousRun
from grader.batch.roster import Roster, read_roster
from grader.batch.submission_grader import Job, Member, SubmissionGrader
from grader.classroom.attention import Concern
from grader.classroom.commitments import join_stages, under_later_ids
from grader.classroom.final import ClassPolicy, is_final, unowned_extensions
from grader.classroom.history import Change
from grader.classroom.matching import Matching, match
from grader.classroom.people import EVERYONE, Download, Person
from grader.course.assignment import Assignment
from grader.course.definition import AssignmentDefinition
from grader.course.loading import AssignmentLoader
from grader.course.stages import at_stage
from grader.engine.lateness import Deadline
from grader.platforms.moodle.download import FEEDBACK_ZIP, feedback_name
from grader.reading.names import name_key
from grader.records.errors import UsageError
from grader.records.submission import Submission
from grader.records.text import counted, excerpt, listed
from grader.records.view import Audience
from grader.render.spreadsheet import extend_sheet, file_names, number, write_sheet

_PICTURES = (".pdf", ".png", ".jpg", ".jpeg")
_MOST_HOLDS = 10
"""For one student, at a time. More would only repeat a slip that was made in every row."""


@dataclass(frozen=True)
class Options:
    roster: Path | None = None
    groups: Path | None = None
    marks: tuple[Path, ...] = ()
    committed: tuple[Path, ...] = ()
    stage: Literal[1] | None = None
    platform: str | None = None
    column: str | None = None
    scale: bool | None = None
    pages: bool = True
    hints_only: bool = False
    missing_as_zero: bool = False
    auto_only: bool = False
    accept_unread: bool = False
    drop_absent: bool = False
    jobs: int | None = None

    @property
    def audience(self) -> Audience | None:
        return None if not self.pages else "live" if self.hints_only or self.stage else "student"

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.roster, self.groups, *self.marks) if path]


class Run(NamedTuple):
    platform: str
    roster_platform: str | None
    class_results: ClassResults
    moved: int | None
    """How many students moved, if this is a second run."""
    gradebook: tuple[str, int] | None
    """The file to upload, and how many marks it holds."""
    set_aside: list[Path]
    """Outputs that someone had edited, under the names that they now have."""


def _jobs(matching: Matching, marks: Marks) -> list[Job]:
    names = file_names(person.ids[0] for entry in matching.entries for person in entry.people)

    def member(person: Person, has_work: bool) -> Member:
        student = person.ids[0]
        entries = (*marks.entries.get(student, ()), *marks.entries.get(EVERYONE, ()))
        holds = (*matching.holds.get(student, ()), *marks.holds.get(student, ()))
        if has_work or student in marks.entries:
            holds += tuple(marks.holds.get(EVERYONE, ()))
        return Member(student, next(names), entries, tuple(dict.fromkeys(holds))[:_MOST_HOLDS], person.name)

    return [
        Job(entry, tuple(member(person, entry.submission is not None) for person in entry.people))
        for entry in matching.entries
    ]


def _estimated_seconds(assignment: Assignment, jobs: list[Job], options: Options) -> float:
    """Count fields and not questions, since one question may range over many groups."""
    fields = sum(map(len, assignment.field_points.values()))
    each = 0.0003 + (0.00005 + 0.0001 * options.pages) * fields + 0.02 * assignment.definition.spec.variants
    submissions = (job.entry.submission for job in jobs if job.entry.submission)
    return sum(
        each + sum(file.size / 1e8 + 0.1 * file.name.lower().endswith(_PICTURES) for file in submission.files)
        for submission in submissions
    )


def _class_concerns(
    definition: AssignmentDefinition, matching: Matching, policy: ClassPolicy, roster: Roster | None
) -> Iterator[Concern]:
    yield from roster.concerns if roster else ()
    for name in policy.unowned_extensions:
        step = "Correct it, or remove it." if roster else "Correct it, or pass --roster if they have yet to hand in."
        yield Concern(
            "extension", "", f"The rubric gives an extension to {excerpt(name)}, whom nobody is called. {step}"
        )
    untimed = [
        entry.student
        for entry in matching.entries
        if entry.submission and not (entry.submission.time or entry.submission.late or entry.unread_time)
    ]
    if definition.rubric.late and untimed and not matching.flags_lateness:
        message = f"The rubric has a late policy, but there is no time for {listed(untimed, most=3)}."
        yield Concern("late", "", f'{message} Add a column "Submitted" to the roster.')


def _has_time_left(person: Person, definition: AssignmentDefinition) -> bool:
    nothing_yet = Submission((), (*person.ids, *filter(None, [person.group])))
    return Deadline(nothing_yet, definition.rubric.late).is_extended_past(datetime.now(timezone.utc))


def _final_rows(class_results: ClassResults, matching: Matching, has_unowned_work: bool, options: Options) -> list[Row]:
    """Pick the students whose marks go to the platform."""
    gives_zeros = options.missing_as_zero and not has_unowned_work
    if options.missing_as_zero and has_unowned_work and "missing" in class_results.statuses:
        message = (
            "Nobody was given 0 for missing work, since some work or files have no sure owner. Settle those first."
        )
        class_results.concerns.append(Concern("gradebook", "", message))
    is_group_work = bool(options.groups) or any(len(entry.people) > 1 for entry in matching.entries)
    with_work = {
        name_key(row.person.group) for row in class_results.rows if row.status != "missing" and is_group_work
    } - {""}
    rows = []
    for row in class_results.rows:
        if row.status == "missing" and row.person.has_handed_in:
            message = "The roster says that they handed in, but no download has their work. Fetch it again."
            class_results.concerns.append(Concern("identity", row.person.ids[0], message))
        elif row.status == "missing" and name_key(row.person.group) in with_work:
            message = (
                f"A groupmate's work is under their own id. If it is the group's, name it {excerpt(row.person.group)}."
            )
            class_results.concerns.append(Concern("identity", row.person.ids[0], message))
        elif row.status == "missing" and gives_zeros and _has_time_left(row.person, class_results.definition):
            message = "They were not given 0, since their extension is still running."
            class_results.concerns.append(Concern("gradebook", row.person.ids[0], message))
        elif row.person.row is not None and is_final(
            row, without_markers=options.auto_only, missing_as_zero=gives_zeros
        ):
            rows.append(row)
    return rows


def _write_moodle_feedback(output: Output, rows: Sequence[Row]) -> None:
    with zipfile.ZipFile(output.stage / FEEDBACK_ZIP, "w") as archive:
        for row in (row for row in rows if row.status != "missing"):
            page = (output.stage / FEEDBACK / f"{row.file_name}.html").read_bytes()
            name = feedback_name(row.person.name, row.person.ids[0])
            archive.writestr(zipfile.ZipInfo(name), page, zipfile.ZIP_DEFLATED)


def _write_changes(output: Output, changes: Sequence[Change], run: int, *, is_rerun: bool) -> None:
    """`changes.csv` shows the last run that moved anyone, so an idle one leaves it alone."""
    rows = [[*change[:3], number(change.score_before), number(change.score), change.why] for change in changes]
    if is_rerun and (rows or not (output.folder / CHANGES).exists()):
        write_sheet(output.stage / CHANGES, [Change._fields, *rows])
    if rows:
        header = ("run", "date", *Change._fields)
        stamped = (dict(zip(header, (run, date.today().isoformat(), *row), strict=True)) for row in rows)
        extend_sheet(output.stage / HISTORY, output.existing(HISTORY), header, stamped)


def _require_nobody_lost(previous: PreviousRun, matching: Matching, out: Path) -> None:
    if lost := previous.lost_by(matching.entries):
        raise UsageError(
            f"{out} has the marks of {counted(len(lost), 'student')} whose work is not here: {listed(lost, most=5)}. "
            "Name the earlier download too, before the newer one, and the same roster. Or pass --drop-absent if they "
            "are meant to go. Nothing was changed."
        )


def _grade_all(
    submission_grader: SubmissionGrader,
    jobs: list[Job],
    class_results: ClassResults,
    previous: PreviousRun,
    options: Options,
) -> list[Change]:
    """Write the reports, fill in the class's results, and give who moved."""
    seconds = _estimated_seconds(submission_grader.loader.load("anyone"), jobs, options)
    processes = options.jobs or workers.worthwhile_jobs(seconds)
    done, changes = workers.each(submission_grader, jobs, processes, submission_grader.failed), []
    with (submission_grader.stage / REPORTS).open("wb") as reports:
        for results, job in zip(progress.counting("Grading", done, len(jobs)), jobs, strict=True):
            class_results.add(job, [result.summary for result in results], results[0].exhibits)
            for member, (line, summary, _) in zip(job.members, results, strict=True):
                reports.write(line)
                if change := previous.change(member.student, line, summary.status, summary.score):
                    changes.append(change)
    progress.step("Writing the results")
    class_results.require_plausible()
    class_results.finish()
    return [*changes, *previous.departures({row.person.ids[0] for row in class_results.rows})]


def _matched(
    sources: Sequence[Path], out: Path, options: Options, roster: Roster | None, wanted_files: Sequence[str]
) -> tuple[Matching, str]:
    """Open the downloads, and give whose work is whose, and the platform."""
    known_ids = {key for person in roster.people for key in (*person.ids, person.group)} if roster else set()
    ignored = [out, *options.files, *sources, *options.committed]

    def opened(paths: Sequence[Path]) -> list[Download]:
        return [read_download(path, options.platform, ignored, wanted_files, known_ids) for path in paths]

    def matched(downloads: Sequence[Download]) -> Matching:
        return match(downloads, roster.people, roster.platform) if roster else match(downloads, None)

    downloads = opened(sources)
    matching = matched(downloads)
    if options.committed:
        people = roster.people if roster else [person for entry in matching.entries for person in entry.people]
        matching = join_stages(matched([under_later_ids(each, people) for each in opened(options.committed)]), matching)
    return matching, downloads[0].platform


def run_batch(
    definition: AssignmentDefinition,
    sources: Sequence[Path],
    out: Path,
    options: Options,
) -> Run:
    definition.require_private()
    definition.require_clear_deadlines()
    if options.groups and not options.roster:
        raise UsageError("--groups needs --roster.")
    if options.stage and options.committed:
        raise UsageError("--stage 1 gives feedback on stage 1, and --committed marks stage 2. Pass only one.")
    if options.stage or options.committed:
        definition = at_stage(definition, options.stage or 2)
    require_apart(out, [*sources, *options.committed], options.files)
    # A broken course stops here, and forked workers inherit a sound one.
    loader = AssignmentLoader(definition)
    wanted_files = loader.load("anyone").wanted_files
    if options.pages:
        from grader.batch import page  # Likewise loaded once, and not in each worker.
    roster = read_roster(options.roster, options.groups) if options.roster else None
    gradebook = (
        open_gradebook(roster, definition, options.column, options.scale) if roster and not options.stage else None
    )
    matching, platform = _matched(sources, out, options, roster, wanted_files)
    unowned = unowned_extensions(definition.rubric.late, matching.entries)
    policy = ClassPolicy(definition.rubric.late, unowned, options.accept_unread, bool(options.committed))
    with writing(out) as output:
        previous, memory = PreviousRun(out / REPORTS, definition.id), read_memory(out)
        if not options.drop_absent:
            _require_nobody_lost(previous, matching, out)
        sheets, look_alikes = find_sheets(out, options.marks, OUTPUTS)
        output.watch([out / MARKS, *sheets])
        marks = read_marks(sheets, look_alikes, definition, matching.entries, previous, memory)
        concerns = [*matching.concerns, *marks.concerns, *_class_concerns(definition, matching, policy, roster)]
        inputs = tuple(path.name for path in (*sources, *options.committed, *options.marks))
        if set(inputs) < set(memory.inputs):
            left_out = listed(excerpt(name, 80) for name in memory.inputs if name not in inputs)
            concerns.append(Concern("inputs", "", f"This run leaves out {left_out}, which the last one used."))
        class_results = ClassResults(definition, marks.listed, concerns)
        submission_grader = SubmissionGrader(loader, policy, output.stage, options.audience, datetime.now(timezone.utc))
        changes = _grade_all(submission_grader, _jobs(matching, marks), class_results, previous, options)
        final = _final_rows(
            class_results, matching, matching.has_unowned_work or bool(roster and roster.concerns), options
        )
        scores = gradebook_scores(gradebook, final, class_results.concerns) if gradebook else {}
        write_sheet(output.stage / "grades.csv", class_results.grades())
        write_sheet(output.stage / "attention.csv", class_results.attention())
        _write_changes(output, changes, memory.runs + 1, is_rerun=previous.exists)
        if class_results.unlisted or not (out / MARKS).exists():
            write_extended(output.stage / MARKS, output.existing(MARKS), definition, class_results.unlisted)
        if gradebook:
            (output.stage / gradebook.file_name).write_bytes(gradebook.filled(scores))
        if options.pages:
            (output.stage / "class.html").write_bytes(page.class_page(class_results).encode())
            if class_results.has_work_to_show:
                (output.stage / MARKING_PAGE).write_bytes(page.marking_page(class_results).encode())
            if gradebook and roster and roster.platform == "moodle":
                _write_moodle_feedback(output, final)
        set_aside = output.publish(
            memory, Memory(runs=memory.runs + bool(changes), rows=marks.remembered, inputs=inputs)
        )
    return Run(
        platform,
        roster.platform if roster else None,
        class_results,
        len(changes) if previous.exists else None,
        (gradebook.file_name, len(scores)) if gradebook else None,
        set_aside,
    )
