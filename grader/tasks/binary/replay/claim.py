"""A reported threshold, and the unrounded values that it may stand for."""

import math
from typing import NamedTuple

import numpy as np

from grader.records.data import Floats
from grader.tasks.binary.sweep import Sweep
from grader.tasks.tolerance import places

_PARSER_ERROR = 1e-12  # pandas' default parser, and Excel's 15 digits.
_SINGLE_ERROR = 2.5e-7  # Two steps of float32.


class Claim(NamedTuple):
    value: float
    low: float
    high: float
    noise: float
    """How far the value can be from another without anyone having rounded it."""
    unit: float
    """The size of its last digit."""

    def covers_any(self, ascending: Floats) -> bool:
        place = int(ascending.searchsorted(self.low))
        return place < len(ascending) and bool(ascending[place] <= self.high)

    def mirrored(self) -> "Claim":
        return Claim(1 - self.value, 1 - self.high, 1 - self.low, self.noise, self.unit)


def _as_single(value: float) -> float:
    """Give the short decimal by which float32 knows this value."""
    return float(str(np.float32(value))) if abs(value) < 1e38 else math.inf


def _is_single(value: float) -> bool:
    return abs(value) < 1e38 and value in (float(np.float32(value)), _as_single(value))


def _saved_precision(sweep: Sweep) -> tuple[bool, float]:
    """Tell whether the scores were float32, and how far rounding may have moved them when they were saved."""
    sample = sweep.values[:: max(1, len(sweep.values) // 8)].tolist()
    if not any(abs(value - round(value, 10)) > _PARSER_ERROR * abs(value) for value in sample):
        decimals = next(
            (d for d in range(2, 11) if np.allclose(sweep.values.round(d), sweep.values, _PARSER_ERROR, 0)), 0
        )
        if decimals > 2:  # Two decimals are a forest's own, and were never rounded.
            return decimals > 6 and all(map(_is_single, sample)), 0.5 * 10.0**-decimals
    return all(map(_is_single, sample)), 0.0


def claim_of(value: float, sweep: Sweep, digits: int | None = None, fewest_places: int = 2) -> Claim:
    """Allow for rounding to `fewest_places` or more decimals, and to `digits` or more significant digits."""
    if not abs(value) < 1e300:
        return Claim(value, value, value, 0, 0)
    is_single = abs(value) < 1e38 and float(np.float32(value)) == value
    typed = _as_single(value) if is_single else value
    if abs(round(typed, 8) - typed) <= 4e-16 * abs(typed):
        typed = round(typed, 8)  # 0.35000000000000003 is what numpy makes of 0.35.
    decimals = max(fewest_places, places(typed))  # JSON drops the zero of 0.10.
    magnitude = math.floor(math.log10(abs(typed))) if typed else -300
    if digits is not None:
        decimals = max(decimals, digits - 1 - magnitude)
    unit = 10.0**-decimals
    scores_are_single, saved_rounding = sweep.once("saved precision", lambda: _saved_precision(sweep))
    noise = abs(value) * (_SINGLE_ERROR if is_single or scores_are_single else _PARSER_ERROR)
    # With more digits than the saved scores have, the threshold was taken before they were rounded.
    below = (unit / 2 if unit > saved_rounding else saved_rounding + unit / 2) + noise
    # A careful student cuts the digits off, so that the rounded threshold still meets a floor.
    above = max(below, unit) if decimals + magnitude >= 2 and decimals > 2 else below
    return Claim(value, value - below, value + above, noise, unit)
