"""`finalise`: from the automatic report to the one that counts, in one pure step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.engine.lateness import Deadline
from grader.questions import is_marked_by_person
from grader.records.report import Adjustment, FieldStatus, Hold, Override, QuestionResult, Report, ReportStatus


class ManualMark(NamedTuple):
    """What a person decided about one question, in its present points. A comment may come without points."""

    points: float | None
    comment: str = ""


@dataclass(frozen=True)
class ManualMarks:
    """All that people have decided about one student's mark, and what they have yet to decide."""

    by_question: Mapping[str, ManualMark] = field(default_factory=dict)
    adjustments: Sequence[Adjustment] = ()
    holds: Sequence[Hold] = ()

    @property
    def give_points(self) -> bool:
        return any(each.points for each in self.adjustments) or any(
            m.points is not None for m in self.by_question.values()
        )


def _overridden(result: QuestionResult, mark: ManualMark) -> QuestionResult:
    score, fields = result.score if mark.points is None else mark.points, result.fields
    if mark.points is not None and is_marked_by_person(result.kind):
        status: FieldStatus = "correct" if score >= result.max_score else "partial" if score else "incorrect"
        fields = tuple(field.model_copy(update={"status": status, "score": score, "secret": "key"}) for field in fields)
    return result.model_copy(
        update={"score": score, "fields": fields, "override": Override(automatic=result.score, comment=mark.comment)}
    )


def _status(automatic: Report, questions: Sequence[QuestionResult], manual: ManualMarks) -> ReportStatus:
    if manual.holds or any(field.status == "pending" for result in questions for field in result.fields):
        return "pending"
    return "invalid" if automatic.status == "invalid" and not manual.give_points else "graded"


def finalise(automatic: Report, manual: ManualMarks, deadline: Deadline | None = None) -> Report:
    """Apply manual marks, then adjustments to the total, then lateness. Always start from the report of `grade`."""
    is_touched = automatic.lateness or automatic.adjustments or any(q.override for q in automatic.questions)
    if is_touched or automatic.holds:
        raise ValueError("This report is already final. Start again from the automatic one.")
    if automatic.score is None:
        return automatic.model_copy(update={"holds": tuple(manual.holds)})
    marks = manual.by_question
    questions = tuple(_overridden(each, marks[each.id]) if each.id in marks else each for each in automatic.questions)
    earned = sum(result.score for result in questions) + sum(each.points for each in manual.adjustments)
    raw_score = round(max(0.0, earned), 4)
    lateness = deadline.lateness(raw_score, automatic.max_score) if deadline else None
    return automatic.model_copy(
        update={
            "status": _status(automatic, questions, manual),
            "questions": questions,
            "raw_score": raw_score,
            "score": round(raw_score - (lateness.penalty if lateness else 0), 4),
            "lateness": lateness,
            "adjustments": tuple(manual.adjustments),
            "holds": tuple(manual.holds),
        }
    )
