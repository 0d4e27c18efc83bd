"""The reports of the last run into a folder."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import from_json

from grader.classroom.history import Change, change_between
from grader.classroom.matching import Entry
from grader.records.errors import UsageError
from grader.records.report import Report
from grader.records.text import normalise


class PreviousRun:
    """Holds only where each report is, and reads one when it is needed: a class's reports can fill gigabytes."""

    def __init__(self, reports: Path, assignment: str) -> None:
        self._path, self.exists = reports, reports.exists()
        self._places: dict[str, tuple[int, int]] = {}
        self.points: dict[str, float] = {}
        """What each question was worth."""
        if not self.exists:
            return
        with reports.open("rb") as stream:
            offset = 0
            for line in stream:
                with suppress(ValueError, KeyError, TypeError):  # A damaged line is as good as none.
                    self._places[from_json(line)["student"]] = offset, hash(line)
                offset += len(line)
        for report in filter(None, map(self.report, self._places)):
            if report.assignment != assignment:
                raise UsageError(
                    f'{reports.parent} holds the results of "{report.assignment}". '
                    "Give each assignment a folder of its own."
                )
            if report.questions:
                self.points = {question.id: question.max_score for question in report.questions}
                break

    def report(self, student: str) -> Report | None:
        if student not in self._places:
            return None
        with self._path.open("rb") as stream:
            stream.seek(self._places[student][0])
            try:
                return Report.model_validate_json(stream.readline())
            except ValidationError:
                return None

    def lost_by(self, entries: Iterable[Entry]) -> list[str]:
        """List those whose work was graded, and is in none of these entries under any id."""
        present = {normalise(key) for entry in entries if entry.submission for key in entry.submission.identities}
        absent = (self.report(student) for student in self._places if normalise(student) not in present)
        return [
            str(report.student)
            for report in absent
            if report
            and report.status != "missing"
            # Work without an owner was never anyone's mark, and a mark given by hand needs no work.
            and not any(hold.topic == "identity" for hold in report.holds)
            and not report.is_by_other_means
        ]

    def change(self, student: str, line: bytes, status: str, score: float | None) -> Change | None:
        """Compare a new report with the student's last."""
        if student in self._places and self._places[student][1] == hash(line):
            return None
        if (before := self.report(student)) is None:
            return Change(student, "", status, None, score, "new in this run" if self.exists else "first run")
        return change_between(before, Report.model_validate_json(line))

    def departures(self, students: set[str]) -> Iterator[Change]:
        for student in self._places:
            if student not in students and (old := self.report(student)):
                yield Change(student, old.status, "", old.score, None, "not in this run")
