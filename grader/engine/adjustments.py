"""Markers' decisions and lateness: pure steps from a report to a report."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from grader.course.rubric import LatePolicy
from grader.model.report import FieldStatus, Lateness, Override, QuestionResult, Report
from grader.model.submission import Submission
from grader.model.text import counted, fold


class Mark(NamedTuple):
    """What a marker entered. A comment may come without points."""

    points: float | None
    comment: str = ""


def _overridden(result: QuestionResult, mark: Mark) -> QuestionResult:
    score, fields = result.score if mark.points is None else mark.points, result.fields
    if mark.points is not None and result.kind == "text":
        status: FieldStatus = "correct" if score >= result.max_score else "partial" if score else "incorrect"
        fields = tuple(field.model_copy(update={"status": status, "score": score, "secret": "key"}) for field in fields)
    return result.model_copy(
        update={"score": score, "fields": fields, "override": Override(automatic=result.score, comment=mark.comment)}
    )


def with_marks(report: Report, marks: Mapping[str, Mark]) -> Report:
    if not marks or report.score is None:
        return report
    questions = tuple(
        _overridden(result, marks[result.id]) if result.id in marks else result for result in report.questions
    )
    score = round(sum(result.score for result in questions), 4)
    is_pending = any(field.status == "pending" for result in questions for field in result.fields)
    is_marked = report.status != "invalid" or any(mark.points is not None for mark in marks.values())
    status = "invalid" if not is_marked else "pending" if is_pending else "graded"
    return report.model_copy(update={"questions": questions, "score": score, "raw_score": score, "status": status})


def _instant(time: datetime) -> datetime:
    """Python compares and subtracts two times of one zone by their clocks, which is wrong across a clock change."""
    return time.astimezone(timezone.utc)


def _days_begun(due: datetime, time: datetime, policy: LatePolicy | None) -> int:
    """Count days by the zone's clock, on which the day that it changes has 23 or 25 hours."""
    if policy and policy.zone:
        due, time = (policy.placed(moment).replace(tzinfo=None) for moment in (due, time))
    return max(1, math.ceil((time - due) / timedelta(days=1)))


def _lateness(
    report: Report, submission: Submission, policy: LatePolicy | None, due: datetime | None
) -> Lateness | None:
    time = policy.placed(submission.time) if policy and submission.time else submission.time
    if policy is not None:
        extensions = {fold(name): until for name, until in policy.extensions.items()}
        granted = [extensions[name] for name in map(fold, submission.identities) if name in extensions]
        due = max(_instant(policy.placed(each)) for each in (policy.due, *granted, *([due] if due else [])))
    if time is None or due is None or time.tzinfo is None:
        # No zone is more than 12 hours behind UTC.
        may_be_late = (
            submission.time and due and submission.time.replace(tzinfo=timezone.utc) + timedelta(hours=12) > due
        )
        if may_be_late:
            return Lateness(
                hours=None, note="This may be late, but the download's times have no zone. Nothing was deducted."
            )
        return (
            Lateness(hours=None, note="The platform marks this late, but gives no time. Nothing was deducted.")
            if submission.late
            else None
        )
    overdue = _instant(time) - _instant(due)
    if overdue <= timedelta(minutes=policy.grace_minutes if policy else 0):
        return None
    days = _days_begun(due, time, policy)
    penalty = min(report.raw_score or 0, min(policy.at_most, days * policy.per_day) * report.max_score) if policy else 0
    return Lateness(
        hours=round(overdue / timedelta(hours=1), 2),
        penalty=round(penalty, 4),
        note=f"Late by {counted(days, 'day')}, counting each day begun.",
    )


def with_lateness(
    report: Report, submission: Submission, policy: LatePolicy | None, due: datetime | None = None
) -> Report:
    """Deduct by the platform's time, never by the clock. `due` is the platform's own deadline; the latest one holds."""
    lateness = None if report.raw_score is None else _lateness(report, submission, policy, due)
    if lateness is None:
        return report
    return report.model_copy(
        update={"lateness": lateness, "score": round((report.raw_score or 0) - lateness.penalty, 4)}
    )
