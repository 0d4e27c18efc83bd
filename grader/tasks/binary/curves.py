"""ROC and precision-recall curves, and whether a student's points belong to one."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from grader.records.data import Floats
from grader.tasks.binary.sweep import Sweep
from grader.tasks.tolerance import Tolerance

CurveName = Literal["roc", "precision_recall"]
Axis = Literal["false_positive_rate", "recall", "precision"]
AXES: dict[CurveName, tuple[Axis, Axis]] = {
    "roc": ("false_positive_rate", "recall"),
    "precision_recall": ("recall", "precision"),
}
"""The first of each never falls as the threshold does."""


class Curve:
    def __init__(self, name: CurveName, sweep: Sweep) -> None:
        self.name, self.sweep = name, sweep
        self.along: dict[Axis, Floats] = {
            "false_positive_rate": sweep.false_positive_rates,
            "recall": sweep.recalls,
            "precision": sweep.precisions,
        }

    def at(self, thresholds: Sequence[float], axis: Axis, *, strict: bool = False) -> list[float | None]:
        cuts = self.sweep.cuts(np.array(thresholds, dtype=float), strict=strict).tolist()
        return [None if axis == "precision" and not cut else self.along[axis].item(cut) for cut in cuts]

    def matches_at(
        self,
        thresholds: Sequence[float],
        given: Mapping[str, list[float | None]],
        tolerance: Tolerance,
        *,
        strict: bool,
    ) -> dict[str, bool]:
        """With no alerts, scikit-learn's curve has a precision of 1 and its score has 0, so both are right too."""
        fits: dict[str, bool] = {}
        for axis in AXES[self.name]:
            mine, true = given.get(axis, []), self.at(thresholds, axis, strict=strict)
            pairs = zip(mine, true, strict=False)
            fits[axis] = len(mine) == len(true) and all(
                tolerance.agrees(a, b) or (b is None and a in (0, 1)) for a, b in pairs
            )
        return fits

    def _turns(self) -> np.ndarray:
        """Mark the cuts that no drawing of the curve can do without."""
        gained, wasted = np.diff(self.sweep.tp), np.diff(self.sweep.fp)
        if self.name == "roc":
            is_turn = gained[:-1] * wasted[1:] != gained[1:] * wasted[:-1]
        else:
            is_turn = (gained[:-1] > 0) & (wasted[1:] > 0)  # The peaks of its teeth.
        return np.concatenate([[False], is_turn, [False]])

    def is_traced_by(self, xs: Sequence[float | None], ys: Sequence[float | None], tolerance: Tolerance) -> bool:
        """Tell whether every point is on the curve, and every turn of the curve is among the points."""
        if len(xs) != len(ys) or not xs:
            return False
        across, up = (self.along[axis] for axis in AXES[self.name])
        is_met = ~self._turns()
        for x, y in set(zip(xs, ys, strict=True)):
            # Where nothing is caught yet, tools differ on the precision. A tiny recall is rounded to 0 as well.
            may_be_the_start = self.name != "roc" and x == 0 and y in (None, 0, 1)
            is_on_the_curve = False
            if x is not None and y is not None:
                margin = tolerance.margin(x)
                near = slice(int(across.searchsorted(x - margin)), int(across.searchsorted(x + margin, "right")))
                is_this = np.abs(up[near] - y) <= tolerance.margin(y)
                is_met[near] |= is_this
                is_on_the_curve = bool(is_this.any())
            if not (is_on_the_curve or may_be_the_start):
                return False
        return bool(is_met.all())

    def read_off(self, axis: Axis, limit: float) -> tuple[float | None, float | None]:
        """Give the best value of the other axis within the limit, and what interpolating would give."""
        (other,) = (each for each in AXES[self.name] if each != axis)
        points = slice(0 if self.name == "roc" else 1, None)
        limited, heights = self.along[axis][points], self.along[other][points]
        within = heights[limited <= limit if axis == "false_positive_rate" else limited >= limit]
        best = float(within.min() if other == "false_positive_rate" else within.max()) if len(within) else None
        return best, None if axis == "precision" else float(np.interp(limit, limited, heights))
