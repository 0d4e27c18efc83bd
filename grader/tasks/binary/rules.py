"""Rules for choosing a threshold. A rule gives every cut a merit, and the cuts of most merit are its optima."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from grader.records.data import FOLD, Bools, Floats
from grader.records.schema import Schema
from grader.records.text import in_full
from grader.tasks.binary.definitions import total_cost
from grader.tasks.binary.sweep import Sweep
from grader.tasks.metric import Cost, Costs, Positive


def _a_fraction(value: float) -> float:
    if not 0 < value <= 1:
        raise ValueError(f"is {value:g}; use a fraction such as {value / 100 if 1 < value <= 100 else 0.9:g}")
    return value


Fraction = Annotated[float, AfterValidator(_a_fraction)]


def least_tie(best: Any) -> Any:
    """Give the least merit that ties with the best. Equal fractions can differ in their last bit."""
    return np.where(best > -np.inf, best - 1e-13 * abs(best), np.inf)


class Limit(NamedTuple):
    """A floor or a budget, and what it limits."""

    name: str
    value: float
    label: str
    quantity: Callable[[Sweep], Floats]


class BaseRule(Schema):
    label: ClassVar[str]
    """What `criterion` measures."""
    needs_labels: ClassVar[bool] = True
    has_a_limit: ClassVar[bool] = False
    """Whether it has a floor or a budget, or otherwise rules some cuts out."""

    @property
    def amount_columns(self) -> list[str]:
        return []

    @property
    def limit(self) -> Limit | None:
        return None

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
    has_a_limit = True

    @property
    def limit(self) -> Limit:
        return Limit("floor", self.at_least, self.label, self.criterion)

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
    has_a_limit = True

    @property
    def limit(self) -> Limit:
        return Limit("floor", self.at_least, self.label, self.criterion)

    def describe(self) -> str:
        return f"the threshold with the best recall among those whose precision is at least {in_full(self.at_least)}"

    def criterion(self, sweep: Sweep) -> Floats:
        return sweep.precisions

    def _merit(self, sweep: Sweep) -> Any:
        return np.where((sweep.precisions >= self.at_least) & (sweep.tp > 0), sweep.tp, -np.inf)


class PrecisionAtRecall(BaseRule):
    name: Literal["precision_at_recall"] = "precision_at_recall"
    at_least: Fraction
    label = "precision"
    has_a_limit = True

    @property
    def limit(self) -> Limit:
        return Limit("floor", self.at_least, "recall", lambda sweep: sweep.recalls)

    def describe(self) -> str:
        return f"the threshold with the best {self.label} among those whose recall is at least {in_full(self.at_least)}"

    def criterion(self, sweep: Sweep) -> Floats:
        return sweep.precisions

    def _merit(self, sweep: Sweep) -> Any:
        return np.where(sweep.recalls >= self.at_least, self.criterion(sweep), -np.inf)


class SpecificityAtRecall(PrecisionAtRecall):
    name: Literal["specificity_at_recall"] = "specificity_at_recall"  # type: ignore[assignment]
    label = "specificity"

    def criterion(self, sweep: Sweep) -> Floats:
        return 1 - sweep.false_positive_rates


class MaxAccuracy(BaseRule):
    name: Literal["max_accuracy"] = "max_accuracy"
    label = "accuracy"

    def describe(self) -> str:
        return "the threshold with the best accuracy"

    def criterion(self, sweep: Sweep) -> Floats:
        return (sweep.tp + sweep.negatives - sweep.fp) / sweep.rows

    def _is_defined(self, sweep: Sweep) -> bool:
        return True


class MaxProfit(BaseRule):
    name: Literal["max_profit"] = "max_profit"
    profit: str = Field(description="The data's column of what an alert on each row gains.")
    label = "profit per row"

    @property
    def amount_columns(self) -> list[str]:
        return [self.profit]

    def describe(self) -> str:
        return f"the threshold with the highest total of `{self.profit}` over the rows that get an alert"

    def criterion(self, sweep: Sweep) -> Floats:
        return sweep.running_total(self.profit)[sweep.alerts] / sweep.rows

    def _is_defined(self, sweep: Sweep) -> bool:
        return True


class MinCost(BaseRule):
    name: Literal["min_cost"] = "min_cost"
    miss: Cost
    false_alarm: Cost
    label = "cost per row"

    @property
    def amount_columns(self) -> list[str]:
        return [cost for cost in (self.miss, self.false_alarm) if isinstance(cost, str)]

    @property
    def prices(self) -> tuple[float, float] | None:
        """Of a miss and of a false alarm, where they are the same for every row."""
        return None if self.amount_columns else (float(self.miss), float(self.false_alarm))

    def describe(self) -> str:
        miss, alarm = (f"the row's `{c}`" if isinstance(c, str) else in_full(c) for c in (self.miss, self.false_alarm))
        return f"the threshold of least total cost, where a miss costs {miss} and a false alarm costs {alarm}"

    def criterion(self, sweep: Sweep) -> Floats:
        costs = Costs.model_construct(miss=self.miss, false_alarm=self.false_alarm)
        per_row: Floats = total_cost(sweep, costs, sweep.alerts, sweep.tp, sweep.fp) / sweep.rows
        return per_row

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
    has_a_limit = True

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
    has_a_limit = True
    needs_labels = False

    @property
    def limit(self) -> Limit:
        return Limit("budget", self.at_most, self.label, self.criterion)

    def describe(self) -> str:
        return (
            f"the threshold that gives the most alerts without alerting on more than {self.at_most * 100:.12g}% of "
            "the rows"
        )

    def criterion(self, sweep: Sweep) -> Floats:
        return sweep.alerts / sweep.rows

    def _merit(self, sweep: Sweep) -> Any:
        return np.where(self.criterion(sweep) <= self.at_most, sweep.alerts, -np.inf)

    def _is_defined(self, sweep: Sweep) -> bool:
        return True


class MeanOverFolds(BaseRule):
    """Another rule, whose criterion is taken in each fold and then averaged."""

    rule: BaseRule
    label = "mean over the folds"

    def describe(self) -> str:
        return f"{self.rule.describe()}, taking the mean over the folds at each threshold"

    def _mean(self, sweep: Sweep, measure: Callable[[Sweep], Floats]) -> Floats:
        of_row, thresholds = np.nan_to_num(sweep.amount(FOLD), nan=-1), np.append(np.inf, sweep.values[::-1])
        masks = [of_row == number for number in np.unique(of_row)]
        folds = [Sweep(sweep.labels[rows], sweep.scores[rows], partial(_take, sweep, rows)) for rows in masks]
        mean: Floats = np.mean([measure(fold)[fold.cuts(thresholds)] for fold in folds], axis=0)
        return mean

    def criterion(self, sweep: Sweep) -> Floats:
        return sweep.once(("criterion", self), lambda: self._mean(sweep, self.rule.criterion))

    def _merit(self, sweep: Sweep) -> Any:
        return self._mean(sweep, self.rule._merit)

    def _is_defined(self, sweep: Sweep) -> bool:
        return self.rule._is_defined(sweep)


def _take(sweep: Sweep, rows: Bools, column: str) -> Floats:
    return sweep.amount(column)[rows]


Rule = Annotated[
    RecallFloor
    | PrecisionFloor
    | PrecisionAtRecall
    | SpecificityAtRecall
    | MinCost
    | MaxProfit
    | MaxAccuracy
    | MaxF1
    | MaxFbeta
    | Youden
    | BreakEven
    | AlertBudget,
    Field(discriminator="name"),
]
