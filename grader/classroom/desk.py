"""What a worker does for one submission: grade it, apply marks and lateness, and write its pages."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from grader.classroom.digest import Digest, digest
from grader.classroom.marks import Typed, settle
from grader.classroom.output import EVIDENCE, FEEDBACK
from grader.course.assignment import Plan, load_plan
from grader.course.folder import Course
from grader.engine.adjustments import with_lateness, with_marks
from grader.engine.grading import bare_report, error_report, grade
from grader.engine.views import view
from grader.model.report import Report
from grader.model.submission import Submission
from grader.model.view import Audience


class Job(NamedTuple):
    students: tuple[str, ...]
    file_names: tuple[str, ...]
    submission: Submission | None
    typed: Mapping[str, list[Typed]]


class Done(NamedTuple):
    lines: list[bytes]
    """The report of each of the job's students."""
    digest: Digest
    problems: list[str]
    """Markers' entries that could not be applied."""


@dataclass(frozen=True)
class Desk:
    course: Course
    assignment: str
    stage: Path
    audience: Audience | None
    """Who reads the pages. `None` writes none."""

    @property
    def plan(self) -> Plan:
        return load_plan(self.course, self.assignment)

    def __call__(self, job: Job) -> Done:
        if job.submission is None:
            problems = [
                f"{rows[0].where}: nothing was handed in, so there is nothing to mark." for rows in job.typed.values()
            ]
            return self._done(job, bare_report(self.plan, job.students[0], "missing"), problems)
        report = grade(self.plan, job.submission, figures=self.audience is not None)
        marks, problems = settle(job.typed, report.questions) if job.typed else ({}, [])
        report = with_lateness(with_marks(report, marks), job.submission, self.plan.rubric.late)
        if problems:
            report = report.model_copy(update={"status": "pending"})
        try:
            return self._done(job, report, problems)
        except OSError:
            raise  # A full disk is the whole run's trouble.
        except Exception as error:
            return self.failed(job, f"{type(error).__name__} while writing the report: {error}")

    def failed(self, job: Job, cause: str = "The process that was grading this submission died.") -> Done:
        return self._done(job, error_report(self.plan, job.students[0], cause), [])

    def _done(self, job: Job, report: Report, problems: list[str]) -> Done:
        lines = []
        for student, file_name in zip(job.students, job.file_names, strict=True):
            own = report if report.student == student else report.model_copy(update={"student": student})
            lines.append(own.__pydantic_serializer__.to_json(own) + b"\n")
            if self.audience and job.submission:
                self._write(FEEDBACK, file_name, own, self.audience)
                if own.flags:
                    self._write(EVIDENCE, file_name, own, "staff")
        return Done(lines, digest(report), problems)

    def _write(self, folder: str, file_name: str, report: Report, audience: Audience) -> None:
        from grader.render.html import feedback

        (self.stage / folder / f"{file_name}.html").write_bytes(feedback(view(report, audience)).encode())
