"""How likely a number is to match an optimum on a held-out split by luck. Every doubt counts for the student."""

import math
from collections.abc import Sequence

import numpy as np

from grader.tasks.binary.replay.claim import Claim
from grader.tasks.binary.replay.replay import Hit
from grader.tasks.binary.replay.searches import FAIR
from grader.tasks.binary.rules import BaseRule
from grader.tasks.binary.sweep import Sweep

STRONG = 1e-4
_DENOMINATORS = np.arange(1, 2001)


def _is_simple_fraction(value: float, noise: float) -> bool:
    multiples = value * _DENOMINATORS[: 2000 if noise < 1e-9 * abs(value) else 100]
    return bool((np.abs(multiples - multiples.round()) <= noise * _DENOMINATORS[: len(multiples)]).any())


def chance(claim: Claim, found: Sequence[Hit], rule: BaseRule, held_out: Sweep, fair_game: Sequence[Sweep]) -> float:
    """Estimate the chance that a threshold chosen without `held_out` lands this close to one of its optima.

    Such a threshold scatters over about √n ranks. The chance is the share of that stretch which the optima cover at
    the claim's precision. It is 1 for any number that the student could have got from `fair_game` or from a grid.
    """
    if any(hit.family.is_grid for hit in found) or not math.isfinite(claim.value):
        return 1.0
    if any(claim.covers_any(family.thresholds(sweep)) for sweep in fair_game for family in FAIR):
        return 1.0
    nearest = min((hit.threshold for hit in found), key=lambda point: abs(point - claim.value))
    if _is_simple_fraction(nearest, claim.noise):
        return 1.0
    values = held_out.values
    place, reach = min(int(values.searchsorted(nearest)), len(values) - 1), max(2, math.isqrt(len(values)) // 2)
    first, last = max(0, place - reach), min(len(values) - 1, place + reach)
    around = values[first : last + 1]
    # Scores that repeat, here or on another split, lie on a lattice, as a forest's do.
    rows = int(held_out.alerts[len(values) - first] - held_out.alerts[len(values) - last - 1])
    shared = sum(int((s.values.searchsorted(around, "right") > s.values.searchsorted(around)).sum()) for s in fair_game)
    if 5 * (rows - len(around) + shared) > len(around):
        return 1.0
    stretch = 2 * min((side for side in (values[place] - around[0], around[-1] - values[place]) if side > 0), default=0)
    targets = {
        point
        for family in {hit.family for hit in found}
        for strict in (False, True)
        for point in family.optima(held_out, rule, strict=strict)[0].tolist()
        if abs(point - nearest) <= stretch / 2
    }
    width = max(claim.unit, 2 * abs(nearest - claim.value), claim.noise / 4)
    return min(1.0, float(max(len(targets), len(FAIR)) * width / stretch)) if stretch else 1.0
