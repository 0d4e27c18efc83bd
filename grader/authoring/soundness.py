"""Finds questions that cannot tell a right answer from a wrong one, and secrets that are not secret."""

from collections.abc import Iterator

import numpy as np

from grader.authoring.inspection import Remark
from grader.course.assignment import Assignment, Plan, load_plan
from grader.course.folder import BUILT_IN, Course
from grader.course.sources import free_answers
from grader.mistakes.catalogue import CATALOGUE
from grader.model.errors import UsageError
from grader.model.report import QuestionResult, Report
from grader.model.text import listed, show
from grader.questions.base import Question, Setting
from grader.questions.model import ModelQuestion
from grader.questions.number import FormulaQuestion
from grader.questions.selection import SelectionQuestion


def _free_thresholds(assignment: Assignment) -> Iterator[Remark]:
    seen = set()
    for data in assignment.data.values():
        for question, split, value in free_answers(data, assignment.plan.questions):
            if (question, split) not in seen:
                seen.add((question, split))
                cause = f"A threshold tuned on {split}, {value:.6g}," if split else f"The blind guess {value:g}"
                yield Remark(
                    split is None,
                    f'question "{question}"',
                    f'{cause} earns the marks. Set candidates = "scores" and digits = 3, or use other data.',
                )


def _blind_spots(question: Question, setting: Setting, solved: QuestionResult) -> Iterator[str]:
    values = {field.name: field.expected for field in solved.fields}
    data = setting.data.get(solved.data or "")
    if not (data and data.predictions):  # Otherwise each student has their own values.
        for one, other in (("fp", "fn"), ("precision", "recall")):
            if values.get(one) and values.get(one) == values.get(other):
                yield f"{one} equals {other}, so swapping them goes unnoticed."
                break
        margin = 0.5 * 10.0**-setting.tolerance.places if setting.tolerance.within is None else setting.tolerance.within
        for name, value in values.items():
            if (
                isinstance(value, float)
                and 0 < abs(value) <= margin
                and question.kind in ("metrics", "formula", "number")
            ):
                effect = (
                    "rounding it as the handout allows gives 0, which is wrong"
                    if setting.tolerance.within is None
                    else "0 is accepted"
                )
                yield f"{name} is {show(value)}, below the tolerance: {effect}."
    if isinstance(question, FormulaQuestion):
        for mistake in CATALOGUE.values():
            slips = mistake.formula(question.formula) if mistake.formula else ()
            if any(setting.tolerance.agrees(round(slip, 3), question.formula.value()) for slip in slips):
                yield f"The mistake {mistake.code} gives an accepted answer."
    if isinstance(question, ModelQuestion) and data and question.split not in data.sealed:
        yield "Students hold these labels, so copying them passes the floor. Keep its points few, or seal the split."
    if isinstance(question, SelectionQuestion) and data and data.folds is not None:
        numbered = [split for split, rows in data.splits.items() if np.isfinite(data.folds[rows]).any()]
        if unused := [split for split in numbered if split not in question.splits(data)]:
            yield f"The rows of {listed(unused)} have fold numbers, but they are held out and take no part. Clear them."
    if question.kind == "text" and not setting.marking.guide:
        yield "There is no guide for the markers."


def _inherited(plan: Plan) -> Iterator[Remark]:
    try:
        public = Course.find(BUILT_IN)
    except UsageError:
        return
    # After a plain install, the checkout is a second copy of the built-in course, and inherits nothing from it.
    is_checkout = (plan.course.place / "grader" / "__init__.py").is_file()
    if plan.course.is_built_in or (is_checkout and plan.id in public.ids()):
        return
    plans = [load_plan(public, name) for name in public.ids()]
    if plan.rubric.secret and any(plan.rubric.secret == other.rubric.secret for other in plans):
        yield Remark(
            True,
            "rubric",
            "The secret is the built-in course's, which is public. `grader new --from` draws a fresh one.",
        )
    known = [
        (getattr(q, "options", q.prompt), other.markings[name].key)
        for other in plans
        for name, q in other.questions.items()
    ]
    keyed = {name: (getattr(q, "options", q.prompt), plan.markings[name].key) for name, q in plan.questions.items()}
    if copied := [name for name, pair in keyed.items() if pair[1] is not None and pair in known]:
        yield Remark(
            False,
            "rubric",
            f"The keys of {listed(copied)} are the built-in course's, which is public. "
            "Rewrite those questions if they carry real marks.",
        )


def inspect_questions(assignment: Assignment, solved: Report) -> Iterator[Remark]:
    yield from _free_thresholds(assignment)
    for result in solved.questions:
        for message in _blind_spots(assignment.plan.questions[result.id], assignment.settings[result.id], result):
            yield Remark(False, f'question "{result.id}"', message)
    yield from _inherited(assignment.plan)
