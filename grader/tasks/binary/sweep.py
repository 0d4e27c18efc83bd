"""One sort of a split gives the counts at every threshold."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from grader.records.data import Bools, Floats, Ints
from grader.tasks.binary.counts import Counts

T = TypeVar("T")
EPSILON = float(np.finfo(np.float64).eps)
USUAL_CLIPS = (1e-15, 1e-7, float(np.finfo(np.float32).eps))
"""Besides `EPSILON`: older scikit-learn's, Keras's, and scikit-learn's for float32 scores."""


class _Steps(NamedTuple):
    """The distinct scores, ascending, and then the counts at each cut."""

    values: Floats
    alerts: NDArray[np.int64]
    tp: NDArray[np.int64]


def _steps(labels: Bools, scores: Floats) -> _Steps:
    # Sorting the scores, and then those of the positives, is quicker than finding the order of the rows.
    values, rows = np.sort(scores), len(scores)
    is_last = values[:-1] != values[1:]
    # Counts are multiplied with each other, so they are 64-bit on every platform.
    alerts = np.arange(rows + 1, dtype=np.int64)
    if not is_last.all():
        values = values[np.append(is_last, True)]
        alerts = alerts[np.concatenate([[True], is_last[::-1], [True]])]
    first_cuts = len(values) - values.searchsorted(np.sort(scores.compress(labels)))
    return _Steps(values, alerts, np.bincount(first_cuts, minlength=len(alerts)).cumsum(dtype=np.int64))


class Sweep:
    """The counts at each *cut*: cut k alerts on the rows that hold the k highest distinct scores.

    Tied scores always alert together. Cut 0 alerts on nothing, and the last cut on everything.
    """

    def __init__(
        self, labels: Bools, scores: Floats, amount: Callable[[str], Floats] | None = None, steps: _Steps | None = None
    ) -> None:
        """No score may be NaN. `amount` gives a column of the data for these rows, such as each one's cost."""
        self.labels, self.scores, self.amount = labels, scores, amount or dict[str, Floats]().__getitem__
        self.values, self.alerts, self.tp = steps or _steps(labels, scores)
        self.fp: NDArray[np.int64] = self.alerts - self.tp
        self.rows, self.positives = len(scores), int(self.tp[-1])
        self.negatives = self.rows - self.positives
        self._memo: dict[Hashable, Any] = {}

    @cached_property
    def for_other_class(self) -> "Sweep":
        """The same scores, with the other class as positive."""
        return Sweep(~self.labels, self.scores, self.amount, _Steps(self.values, self.alerts, self.fp))

    @cached_property
    def of_other_column(self) -> "Sweep":
        """The same labels, with the other column of `predict_proba`."""
        values = 1 - self.values[::-1]
        steps = _Steps(values, self.rows - self.alerts[::-1], self.positives - self.tp[::-1])
        has_new_ties = (values[:-1] == values[1:]).any()  # Taken from 1, tiny scores become equal.
        return Sweep(self.labels, 1 - self.scores, self.amount, None if has_new_ties else steps)

    @classmethod
    def pooled(cls, *sweeps: "Sweep") -> "Sweep":
        labels, scores = (
            np.concatenate([each.labels for each in sweeps]),
            np.concatenate([each.scores for each in sweeps]),
        )
        amounts = [each.amount for each in sweeps]  # Holding the sweeps, which may keep this one, would make a cycle.
        return cls(labels, scores, lambda name: np.concatenate([amount(name) for amount in amounts]))

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keep a result with the sweep. Where scores are given, a whole class shares one sweep."""
        if key not in self._memo:
            self._memo[key] = compute()
        result: T = self._memo[key]
        return result

    def cuts(self, thresholds: Floats, *, strict: bool = False) -> Ints:
        """Find the cut that each threshold makes with `>=`, or with `>` if strict."""
        if thresholds is self.values:
            # Each score makes its own cut with >=, and the next higher one's with >. Searching would cost a sort.
            own_cuts = np.arange(len(thresholds), 0, -1)
            return own_cuts - 1 if strict else own_cuts
        if len(thresholds) == len(self.values) - 1 and self._lie_between_the_scores(thresholds):
            return np.arange(len(thresholds), 0, -1)
        return len(self.values) - self.values.searchsorted(thresholds, "right" if strict else "left")

    def _lie_between_the_scores(self, thresholds: Floats) -> bool:
        """Midpoints do, unless two scores are so close that nothing fits between them."""
        return bool(((self.values[:-1] < thresholds) & (thresholds < self.values[1:])).all())

    def cut(self, threshold: float, *, strict: bool = False) -> int:
        return len(self.values) - int(self.values.searchsorted(threshold, "right" if strict else "left"))

    def threshold(self, cut: int) -> float:
        """Give the highest threshold that makes this cut with `>=`."""
        return float(self.values[-cut]) if cut else float("inf")

    def counts(self, cut: int) -> Counts:
        tp, fp = self.tp.item(cut), self.fp.item(cut)
        return Counts(tp, fp, self.positives - tp, self.negatives - fp)

    def at(self, threshold: float, *, strict: bool = False) -> Counts:
        return self.counts(self.cut(threshold, strict=strict))

    @cached_property
    def _ranked(self) -> Ints:
        """The rows from the highest score down, and of equal ones the earlier first."""
        return (-self.scores).argsort(kind="stable")

    def running_total(self, column: str, among: bool | None = None) -> Floats:
        """Add up a column over the highest 0, 1, 2 and so on rows, counting only one class if that is named."""

        def add_up() -> Floats:
            amounts = self.amount(column) if among is None else self.amount(column) * (self.labels == among)
            return np.concatenate([[0.0], amounts[self._ranked].cumsum()])

        return self.once(("total", column, among), add_up)

    def top(self, rows: int) -> list[Counts]:
        """Give the counts for alerting on this many rows: with ties broken by order, and then in every other way."""
        rows = min(rows, self.rows)
        cut = int(self.alerts.searchsorted(rows))
        above, below = self.counts(cut - 1), self.counts(cut)
        possible = range(max(above.tp, rows - below.fp), min(below.tp, rows - above.fp) + 1)
        caught = dict.fromkeys([int(self.labels[self._ranked[:rows]].sum()), *possible])
        return [Counts(tp, rows - tp, self.positives - tp, self.negatives - rows + tp) for tp in caught]

    @property
    def are_probabilities(self) -> bool:
        return bool(self.values[0] >= 0 and self.values[-1] <= 1)

    @cached_property
    def precisions(self) -> Floats:
        """Precision at each cut. Cut 0 has none, and holds 1 as in scikit-learn's curve."""
        precisions = self.tp / np.maximum(self.alerts, 1)
        precisions[0] = 1
        return precisions

    @cached_property
    def recalls(self) -> Floats:
        return self.tp / max(self.positives, 1)

    @cached_property
    def false_positive_rates(self) -> Floats:
        return self.fp / max(self.negatives, 1)

    @cached_property
    def roc_auc(self) -> float | None:
        if not self.positives or not self.negatives:
            return None
        twice_the_area = int((self.fp[1:] - self.fp[:-1]) @ (self.tp[1:] + self.tp[:-1]))
        return twice_the_area / (2 * self.positives * self.negatives)

    @cached_property
    def average_precision(self) -> float | None:
        """scikit-learn's step sum, not a trapezoid."""
        if not self.positives:
            return None
        return float(((self.tp[1:] - self.tp[:-1]) * self.precisions[1:]).sum()) / self.positives

    @cached_property
    def brier(self) -> float:
        return float(np.square(self.scores - self.labels).sum()) / self.rows

    @cached_property
    def log_loss(self) -> float:
        return self.clipped_log_loss(EPSILON)

    @cached_property
    def log_losses(self) -> tuple[float, ...]:
        """The log loss, and after it what the other usual clips make of it."""
        is_clipped = min(self.values[0], 1 - self.values[-1]) < max(USUAL_CLIPS)
        return (self.log_loss, *(map(self.clipped_log_loss, USUAL_CLIPS) if is_clipped else ()))

    def clipped_log_loss(self, epsilon: float) -> float:
        """Use natural logarithms, keeping each probability `epsilon` away from 0 and 1 as scikit-learn does."""
        of_outcome = np.where(self.labels, self.scores, 1 - self.scores)
        return -float(np.log(of_outcome.clip(epsilon, 1 - epsilon)).sum()) / self.rows
