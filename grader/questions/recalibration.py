"""`recalibration`: the student fits Platt scaling or isotonic regression to given scores, and the grader does too."""

from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from grader.questions.base import Earlier, Given, Outcome, QuestionContext, ScoresQuestion, Verdict, rows_of, the_rows
from grader.questions.rubric_entry import DiagnosedEntry
from grader.questions.scores import StudentScores
from grader.questions.second_opinion import Fit, Rows
from grader.records.data import MAIN, Dataset, Floats, are_all_known
from grader.records.text import show
from grader.tasks.binary.recalibration import Bounds, Method, fits
from grader.tasks.binary.sweep import Sweep

MARGIN = 0.003
"""How far a probability may lie from the grader's own. Solvers stop early, and some people round."""
_CLIPPED = (0.01, 0.99)
"""Nothing beyond these is compared, since people clip before they take a log loss."""
_NAMES: dict[Method, str] = {"platt": "Platt scaling", "isotonic": "isotonic regression"}
_TOOLS: dict[Method, str] = {
    "platt": "a logistic regression on the score or on its logit, with the default penalty or none",
    "isotonic": '`IsotonicRegression(out_of_bounds="clip")`',
}
Fitter = Callable[[Method, tuple[str, ...]], list[Bounds]]
"""Fits a method on some splits."""


def _gap(predicted: Floats, forms: list[Bounds]) -> float:
    """Give the largest difference from the nearest of these fits, on the rows that have a prediction."""
    mine = predicted.clip(*_CLIPPED)
    gaps = (np.maximum(low.clip(*_CLIPPED) - mine, mine - high.clip(*_CLIPPED)) for low, high in forms)
    return min(float(np.nanmax(gap, initial=0)) for gap in gaps)


class RecalibrationQuestion(ScoresQuestion):
    kind: Literal["recalibration"]
    method: Method = Field(description="What students fit.")
    of: str = Field(default="score", description="The data's column of scores that is to be calibrated.")
    on: str = Field(default="validation", description="The split to fit on.")

    rubric_schema = DiagnosedEntry

    @property
    def score_columns(self) -> Collection[str]:
        return [self.of]

    def check(self, context: QuestionContext[DiagnosedEntry]) -> None:
        super().check(context)
        data = self.dataset(context)
        self.check_binary(data, self.on, "on")
        if self.where or self.positive is not None or data.own_split:
            raise ValueError("a recalibration question needs all of the rows of binary data, with a fixed split")
        self.check_scores(data, None, probabilities=True)
        if not data.is_own(self.score):
            raise ValueError(
                "`score` must name the column that students hand in, and `of` the scores that they start from"
            )
        if self.on in data.sealed or len(set(data.labels[self.on].tolist())) < 2:
            raise ValueError(f'students need the labels of "{self.on}", with both classes, to fit on it')
        if np.isnan(data.scores[self.of][np.union1d(data.rows_to_predict, data.splits[self.on])]).any():
            raise ValueError(f'some rows have no value in "{self.of}"')

    def _fits(self, data: Dataset, method: Method, splits: Collection[str]) -> list[Bounds]:
        given = data.scores[self.of]
        parts = (Sweep(data.labels[split], given[data.splits[split]]) for split in splits)
        return fits(method, Sweep.pooled(*parts), given[data.rows_to_predict])

    def prepare(self, context: QuestionContext[DiagnosedEntry]) -> Fitter:
        """Make each fit once for the class: the right one now, and a mistaken one when someone needs it."""
        fitter = cache(partial(self._fits, self.dataset(context)))
        fitter(self.method, (self.on,))
        return fitter

    def chooses_on(self, data: Dataset) -> Collection[str]:
        return [self.on]

    def weights(self, context: QuestionContext[DiagnosedEntry]) -> dict[str, float]:
        return {"fit": 1.0}

    def instructions(self, context: QuestionContext[DiagnosedEntry]) -> list[str]:
        data = self.dataset(context)
        return [
            f"Fit {_NAMES[self.method]} ({_TOOLS[self.method]}) to `{self.of}` on {rows_of(data, self.on)}. Save what "
            f"it gives for each row in the column `{self.score or data.output}` of `{data.predictions}`. There is "
            "nothing to write: the grader fits it too, and compares."
        ]

    def _cause(self, predicted: Floats, data: Dataset, fitter: Fitter) -> tuple[str, tuple[str, ...]]:
        other: Method = "isotonic" if self.method == "platt" else "platt"
        given = data.scores[self.of][data.rows_to_predict]
        if _gap(predicted, [Bounds(given, given)]) <= MARGIN:
            return "These are the scores as you got them, with no calibration.", ()
        if _gap(predicted, fitter(other, (self.on,))) <= MARGIN:
            return f"This is {_NAMES[other]}. Check which method you saved in which column.", ()
        # On large splits, several fits lie within the margin of each other, so the nearest is named.
        gaps = {
            split: min(_gap(predicted, fitter(self.method, splits)) for splits in ((split,), (self.on, split)))
            for split in data.labels
            if split != self.on and split not in data.sealed and are_all_known(data.scores[self.of], data.splits[split])
        }
        if gaps and gaps[nearest := min(gaps, key=gaps.__getitem__)] <= MARGIN:
            return f"This fit uses {the_rows(nearest)}. Fit on {the_rows(self.on)} alone.", ("wrong-split",)
        return (
            f"This is not {_NAMES[self.method]} of `{self.of}` on {the_rows(self.on)}. Use the defaults, and "
            "no class weights."
        ), ()

    def mark(
        self, given: Given, context: QuestionContext[DiagnosedEntry], scores: StudentScores, earlier: Earlier
    ) -> Outcome:
        data = self.dataset(context)
        column = scores.scores(data, self.score)
        if column is None:
            return Outcome({"fit": self.lacking(data, self.on, scores)})
        predicted = column[data.rows_to_predict]
        gap = _gap(predicted, context.prepared(self.method, (self.on,)))
        working = (
            f"Your probabilities differ from the grader's by at most {show(gap, 2)}, and up to {MARGIN} is allowed."
        )
        if gap <= MARGIN:
            return Outcome({"fit": Verdict("correct", working=working)})
        message, diagnoses = self._cause(predicted, data, context.prepared)
        return Outcome({"fit": Verdict("incorrect", None, message, working, diagnoses)})

    def fill_columns(self, context: QuestionContext[DiagnosedEntry], table: Rows, fit: Fit) -> dict[str, Floats]:
        from grader.tasks.binary import by_scikit_learn  # Only `verify` pays for loading scikit-learn.

        rows, given = table.of(self.on), table.scores[self.of]
        calibrated: Any = by_scikit_learn.recalibrated(self.method, table.labels[rows], given[rows], given)
        return {self.score or MAIN: calibrated}
