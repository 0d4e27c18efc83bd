"""Gathers a run's results as they arrive."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from grader.classroom.analysis import Analysis
from grader.classroom.attention import Concern, by_urgency
from grader.classroom.desk import Done, Job
from grader.classroom.marks import Marks, row_key
from grader.classroom.marks_sheet import Written
from grader.classroom.matching import Entry, Matching
from grader.classroom.roster import Person
from grader.classroom.similarity import Similarity
from grader.classroom.spreadsheet import number
from grader.course.assignment import Plan
from grader.model.errors import UsageError
from grader.model.report import ReportStatus


class Row(NamedTuple):
    """One student's line in `grades.csv`."""

    person: Person
    file_name: str
    status: ReportStatus
    score: float | None
    raw_score: float | None
    scores: tuple[float | None, ...]
    is_disputed: bool
    is_flagged: bool


class Tally:
    def __init__(self, plan: Plan, matching: Matching, marks: Marks) -> None:
        self.plan, self._marks = plan, marks
        self.rows: list[Row] = []
        self.unlisted: list[Written] = []
        """Written answers that `marks.csv` does not have yet."""
        self.waiting = self._other_variants = 0
        self.concerns = [*matching.concerns, *marks.concerns]
        self.analysis, self._similarity = Analysis(plan), Similarity()
        self._shared: dict[tuple[float | None, ...], tuple[float | None, ...]] = {}

    def add(self, entry: Entry, job: Job, done: Done) -> None:
        digest, student = done.digest, entry.student
        digest = digest._replace(scores=self._shared.setdefault(digest.scores, digest.scores))  # Many have the same.
        for person, file_name in zip(entry.people, job.file_names, strict=True):
            self.rows.append(Row(person, file_name, *digest[:4], bool(done.problems), bool(digest.flags)))
        self._other_variants += any(flag.code == "other-variant" for flag in digest.flags)
        self.waiting += digest.scores.count(None)
        self.unlisted += [
            Written(student, *answer)
            for answer in digest.written
            if row_key(student, *answer[:2]) not in self._marks.listed
        ]
        self.concerns += [Concern("marks", student, problem) for problem in done.problems]
        self.concerns += [Concern("flag", student, flag.message) for flag in digest.flags]
        if digest.trouble:
            self.concerns.append(
                Concern("error" if digest.status == "error" else "unreadable", student, digest.trouble)
            )
        if digest.lateness and digest.lateness.hours is None:
            self.concerns.append(Concern("late", student, digest.lateness.note))
        if entry.submission:
            self.analysis.add(student, digest)
            self._similarity.add(student, entry.team, digest)

    def finish(self) -> None:
        if self._other_variants > max(1, len(self.analysis.totals) / 2):
            raise UsageError(
                f"{self._other_variants:,} submissions belong to variants that this run does not know, so their marks "
                "would be wrong. "
                "Pass the --roster that `grader release` was given, and keep the rubric's secret as it was. "
                "Nothing was changed."
            )
        self.rows.sort(key=lambda row: row.person.ids[0])
        self.concerns = by_urgency([*self.concerns, *self.analysis.concerns(), *self._similarity.concerns()])

    @property
    def statuses(self) -> dict[str, int]:
        counts = Counter[str](row.status for row in self.rows)
        return {
            status: counts[status] for status in ("graded", "pending", "invalid", "missing", "error") if counts[status]
        }

    def grades(self) -> Iterator[list[str]]:
        questions, most = list(self.plan.questions), number(self.plan.max_score)
        yield ["student", "status", "score", "max_score", *questions, "raw_score", "late_penalty", "name"]
        for row in self.rows:
            penalty = None if row.score is None or row.raw_score is None else row.raw_score - row.score
            scores = [number(score) for score in row.scores] or [""] * len(questions)
            yield [
                row.person.ids[0],
                row.status,
                number(row.score),
                most,
                *scores,
                number(row.raw_score),
                number(penalty),
                row.person.name,
            ]
