"""Reliability tables: predicted against observed frequency, bin by bin."""

from typing import Literal, NamedTuple

import numpy as np

from grader.tasks.binary.sweep import Sweep

Strategy = Literal["uniform", "quantile"]


class Reliability(NamedTuple):
    """One entry for each bin that holds any rows."""

    rows: list[int]
    predicted: list[float]
    observed: list[float]

    @property
    def ece(self) -> float:
        """The expected calibration error: the mean gap between predicted and observed, weighted by rows."""
        return sum(rows * abs(predicted - seen) for rows, predicted, seen in zip(*self, strict=True)) / sum(self.rows)


def reliability(sweep: Sweep, bins: int, strategy: Strategy = "uniform", *, upper_bin: bool = False) -> Reliability:
    """Bin as scikit-learn does: a score on an edge goes to the lower bin, unless `upper_bin` (`np.digitize`)."""
    edges = np.linspace(0, 1, bins + 1)
    if strategy == "quantile":
        edges = np.percentile(sweep.scores, edges * 100)
    place = edges[1:-1].searchsorted(sweep.scores, "right" if upper_bin else "left")
    rows = np.bincount(place)
    used = rows > 0
    predicted, observed = (np.bincount(place, weights)[used] / rows[used] for weights in (sweep.scores, sweep.labels))
    return Reliability(rows[used].tolist(), predicted.tolist(), observed.tolist())
