"""Rules for choosing a threshold. A rule gives every cut a merit, and the cuts of most merit are its optima."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, Field

from grader.records.data import Bools, Floats
from grader.records.schema import Schema
from grader.records.text import in_full
from grader.tasks.binary.sweep import Sweep


def _a_fraction(value: float) -> float:
    if not 0 < value <= 1:
        raise ValueError(f"is {value:g}; use a fraction such as {value / 100 if 1 < value <= 100 else 0.9:g}")
    return value


Fraction = Annotated[float, AfterValidator(_a_fraction)]
Positive = Annotated[float, Field(gt=0)]


def least_tie(best: Any) -> Any:
    """Give the least merit that ties with the best. Equal fractions can differ in their last bit."""
    return np.where(best > -np.inf, best - 1e-13 * np.abs(best), np.inf)


class BaseRule(Schema):
    label: ClassVar[str]
    """What `criterion` measures."""
    needs_labels: ClassVar[bool] = True

    def describe(self) -> str:
        """Finish the sentence "Choose …"."""
        raise NotImplementedError

    def criterion(self, sweep: Sweep) -> Floats:
        """Give the quantity that the rule is about, at each cut."""
        raise NotImplementedError

    def _merit(self, sweep: Sweep) -> Any:
        return self.criterion(sweep)

    def _is_defined(self, sweep: Sweep) -> bool:
        return sweep.positives > 0

    def merit(self, sweep: Sweep) -> Floats:
        """Rank the cuts. A cut that the rule does not allow has minus infinity."""
        if not self._is_defined(sweep):
            return np.full(len(sweep.alerts), -np.inf)
        merit: Floats = sweep.once(("merit", self), lambda: self._merit(sweep))
        return merit

    def optima(self, sweep: Sweep) -> Bools:
        """Mark the best cuts. There are none where a floor is out of reach or a needed class is absent."""
        merit = self.merit(sweep)
        optima: Bools = sweep.once(("optima", self), lambda: merit >= least_tie(merit.max()))
        return optima


class RecallFloor(BaseRule):
    name: Literal["recall_floor"] = "recall_floor"
    at_least: Fraction
    label = "recall"

    def describe(self) -> str:
        return f"the highest threshold whose recall is at least {in_full(self.at_least)}"

    def criterion(self, sweep: Sweep) -> Floats:
        return sweep.recalls

    def _merit(self, sweep: Sweep) -> Any:
        return np.where(sweep.recalls >= self.at_least, -sweep.alerts, -np.inf)


class PrecisionFloor(BaseRule):
    name: Literal["precision_floor"] = "precision_floor"
    at_least: Fraction
    label = "precision"

    def describe(self) -> str:
        return f"the threshold with the best recall among those whose precision is at least {in_full(self.at_least)}"

    def criterion(self, sweep: Sweep) -> Floats:
        return sweep.precisions

    def _merit(self, sweep: Sweep) -> Any:
        return np.where((sweep.precisions >= self.at_least) & (sweep.tp > 0), sweep.tp, -np.inf)


class MinCost(BaseRule):
    name: Literal["min_cost"] = "min_cost"
    miss: Positive
    false_alarm: Positive
    label = "cost per row"

    def describe(self) -> str:
        costs = f"{in_full(self.miss)} a miss and {in_full(self.false_alarm)} a false alarm"
        return f"the threshold of least total cost, at {costs}"

    def criterion(self, sweep: Sweep) -> Floats:
        return (self.miss * (sweep.positives - sweep.tp) + self.false_alarm * sweep.fp) / sweep.rows

    def _merit(self, sweep: Sweep) -> Any:
        return -self.criterion(sweep)

    def _is_defined(self, sweep: Sweep) -> bool:
        return True


def _fbeta(sweep: Sweep, beta: float) -> Floats:
    return (1 + beta**2) * sweep.tp / (beta**2 * max(sweep.positives, 1) + sweep.alerts)


class MaxF1(BaseRule):
    name: Literal["max_f1"] = "max_f1"
    label = "F1"

    def describe(self) -> str:
        return "the threshold with the best F1"

    def criterion(self, sweep: Sweep) -> Floats:
        return _fbeta(sweep, 1.0)


class MaxFbeta(BaseRule):
    name: Literal["max_fbeta"] = "max_fbeta"
    beta: Positive
    label = "F-beta"

    def describe(self) -> str:
        return f"the threshold with the best F-beta, for beta = {in_full(self.beta)}"

    def criterion(self, sweep: Sweep) -> Floats:
        return _fbeta(sweep, self.beta)


class Youden(BaseRule):
    name: Literal["youden"] = "youden"
    label = "recall − false-positive rate"

    def describe(self) -> str:
        return "the threshold with the best Youden's J (recall minus false-positive rate)"

    def criterion(self, sweep: Sweep) -> Floats:
        # One division of whole numbers, so that equal values of J stay equal.
        return (sweep.tp * sweep.negatives - sweep.fp * sweep.positives) / max(sweep.positives * sweep.negatives, 1)

    def _is_defined(self, sweep: Sweep) -> bool:
        return sweep.positives > 0 and sweep.negatives > 0


class BreakEven(BaseRule):
    name: Literal["break_even"] = "break_even"
    label = "gap between precision and recall"

    def describe(self) -> str:
        return "the threshold at which precision is nearest to recall, both being above 0"

    def criterion(self, sweep: Sweep) -> Floats:
        gap: Floats = sweep.tp * np.abs(sweep.positives - sweep.alerts) / np.maximum(sweep.alerts * sweep.positives, 1)
        return gap

    def _merit(self, sweep: Sweep) -> Any:
        return np.where(sweep.tp > 0, -self.criterion(sweep), -np.inf)


class AlertBudget(BaseRule):
    name: Literal["alert_budget"] = "alert_budget"
    at_most: Fraction
    label = "alert fraction"
    needs_labels = False

    def describe(self) -> str:
        return f"the threshold that gives the most alerts within {self.at_most * 100:.12g}% of the rows"

    def criterion(self, sweep: Sweep) -> Floats:
        return sweep.alerts / sweep.rows

    def _merit(self, sweep: Sweep) -> Any:
        return np.where(self.criterion(sweep) <= self.at_most, sweep.alerts, -np.inf)

    def _is_defined(self, sweep: Sweep) -> bool:
        return True


Rule = Annotated[
    RecallFloor | PrecisionFloor | MinCost | MaxF1 | MaxFbeta | Youden | BreakEven | AlertBudget,
    Field(discriminator="name"),
]
