"""A confusion matrix and the ratios that follow from it. `None` is undefined, which is not 0."""

import math
from typing import NamedTuple

CELLS = ("tp", "fp", "fn", "tn")


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


class Counts(NamedTuple):
    tp: int
    fp: int
    fn: int
    tn: int

    @property
    def rows(self) -> int:
        return self.tp + self.fp + self.fn + self.tn

    @property
    def positives(self) -> int:
        return self.tp + self.fn

    @property
    def negatives(self) -> int:
        return self.fp + self.tn

    @property
    def alerts(self) -> int:
        return self.tp + self.fp

    @property
    def precision(self) -> float | None:
        return ratio(self.tp, self.alerts)

    @property
    def recall(self) -> float | None:
        return ratio(self.tp, self.positives)

    @property
    def specificity(self) -> float | None:
        return ratio(self.tn, self.negatives)

    @property
    def balanced_accuracy(self) -> float | None:
        recall, specificity = self.recall, self.specificity
        return None if recall is None or specificity is None else (recall + specificity) / 2

    @property
    def mcc(self) -> float | None:
        spread = self.alerts * self.positives * self.negatives * (self.fn + self.tn)
        return ratio(self.tp * self.tn - self.fp * self.fn, math.sqrt(spread))

    def fbeta(self, beta: float) -> float | None:
        weighted = (1 + beta**2) * self.tp
        return ratio(weighted, weighted + beta**2 * self.fn + self.fp)

    def for_other_class(self) -> "Counts":
        """Count the same decisions with the negative class taken as positive."""
        return Counts(self.tn, self.fn, self.fp, self.tp)
