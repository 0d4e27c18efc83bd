"""Posts a batch's raw scores and pages. Canvas's own state decides each step, so a second run only finishes the job."""

import hashlib
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from grader.classroom.output import FEEDBACK, REPORTS, UNFINISHED
from grader.lms.canvas import connection
from grader.model.errors import UsageError
from grader.model.report import Report
from grader.model.text import points
from grader.reading.times import parse_time

_OURS = re.compile(r"Marked by the grader: (-?[\d.]+) points\..*\[ref (\w+)\]")


class Step(NamedTuple):
    student: str
    action: Literal["post", "posted", "done", "skip", "failed"]
    detail: str


@dataclass(frozen=True)
class Mark:
    report: Report
    score: float
    page: Path

    @property
    def reference(self) -> str:
        return hashlib.sha256(f"{self.score} {self.report.attempt}".encode() + self.page.read_bytes()).hexdigest()[:10]


def read_reports(results: Path) -> list[Report]:
    if (results / UNFINISHED).exists():
        raise UsageError(f"The last batch into {results} did not finish. Run it again first.")
    try:
        with (results / REPORTS).open("rb") as lines:
            return [Report.model_validate_json(line) for line in lines]
    except (FileNotFoundError, ValidationError):
        raise UsageError(f"{results} does not hold the output of `grader batch`.") from None


def _entered(submission: Any) -> float | None:
    """Give the score before Canvas's own late deduction."""
    score: float | None = getattr(submission, "entered_score", submission.score)
    return score


def _our_last_comment(submission: Any) -> tuple[float | None, str | None]:
    """Give the score and the reference that the grader last posted."""
    comments = sorted(getattr(submission, "submission_comments", ()), key=lambda comment: comment.get("id", 0))
    ours = [match for comment in comments if (match := _OURS.match(comment.get("comment") or ""))]
    return (float(ours[-1][1]), ours[-1][2]) if ours else (None, None)


def _decide(mark: Mark, submission: Any, overwrite: bool) -> Step:
    student, report, current = str(mark.report.student), mark.report, _entered(submission)
    posted, reference = _our_last_comment(submission)
    is_set = current is not None and abs(current - mark.score) < 0.005
    if (submission.attempt, parse_time(submission.submitted_at or "")) != (
        report.attempt,
        parse_time(report.submitted or ""),
    ):
        return Step(student, "skip", "Canvas has another attempt than the one that was graded")
    if getattr(submission, "excused", False):
        return Step(student, "skip", "excused")
    if is_set and reference == mark.reference:
        return Step(student, "done", points(mark.score))
    is_ours = current is None or is_set or (posted is not None and abs(current - posted) < 0.005)
    if not is_ours and not overwrite and getattr(submission, "grade_matches_current_submission", True):
        return Step(student, "skip", f"someone entered {points(current or 0)} in Canvas; --overwrite replaces it")
    return Step(
        student, "post", points(mark.score) + ("" if current is None or is_set else f" (was {points(current)})")
    )


def _send(mark: Mark, submission: Any) -> None:
    from canvasapi.upload import Uploader

    change: dict[str, Any] = {"submission": {"posted_grade": points(mark.score)}}
    if _our_last_comment(submission)[1] != mark.reference:
        place = (
            f"courses/{submission.course_id}/assignments/{submission.assignment_id}/submissions/{submission.user_id}"
        )
        is_uploaded, file = Uploader(submission._requester, f"{place}/comments/files", str(mark.page)).start()
        if not is_uploaded:
            raise ValueError("the page could not be uploaded")
        text = f"Marked by the grader: {points(mark.score)} points. Your feedback is attached. [ref {mark.reference}]"
        change["comment"] = {"text_comment": text, "file_ids": [file["id"]], "attempt": submission.attempt}
    submission.edit(**change)


def _post(mark: Mark, assignment: Any, overwrite: bool) -> Step:
    """Send, and read back. A lost reply may hide a change that was made, so nothing is resent without looking."""
    student, trouble = str(mark.report.student), "Canvas did not keep the score"
    for pause in (0, *connection.PAUSES[:3], None):
        try:
            submission = assignment.get_submission(int(student), include=["submission_comments"])
            step = _decide(mark, submission, overwrite)
            if step.action != "post":
                return step._replace(action="posted") if step.action == "done" else step
            if pause is not None:
                _send(mark, submission)
        except connection.FAILURES as error:
            trouble = connection.describe(error)
            time.sleep(max(pause or 0, connection.PAUSES[0]))
    return Step(student, "failed", trouble)


def _factor(assignment: Any, max_score: float, scale: bool | None) -> float:
    out_of = getattr(assignment, "points_possible", None) or 0
    if getattr(assignment, "grading_type", "points") in ("pass_fail", "not_graded"):
        raise UsageError("This Canvas assignment does not take points.")
    if abs(out_of - max_score) > 0.005 and scale is None:
        raise UsageError(
            f"Canvas has this assignment out of {points(out_of)}, and the grader out of {points(max_score)}. "
            "Pass --scale to convert the marks, or --no-scale to post them as they are."
        )
    return float(out_of / max_score) if scale else 1


def push(assignment: Any, results: Path, *, confirmed: bool, overwrite: bool, scale: bool | None) -> Iterator[Step]:
    reports = read_reports(results)
    factor = _factor(assignment, reports[0].max_score, scale) if reports else 1
    submissions = {
        str(submission.user_id): submission
        for submission in assignment.get_submissions(include=["submission_comments"])
    }
    for report in reports:
        student = str(report.student)
        page = results / FEEDBACK / f"{student}.html"
        if report.status not in ("graded", "invalid") or report.raw_score is None:
            yield Step(student, "skip", f"the mark is not finished ({report.status})")
        elif student not in submissions:
            yield Step(student, "skip", "not in this Canvas assignment")
        elif report.attempt is None or not page.is_file():
            yield Step(student, "skip", "grade a pull with its roster.csv, and with pages, first")
        else:
            mark = Mark(report, round(report.raw_score * factor, 2), page)
            step = _decide(mark, submissions[student], overwrite)
            yield _post(mark, assignment, overwrite) if confirmed and step.action == "post" else step
