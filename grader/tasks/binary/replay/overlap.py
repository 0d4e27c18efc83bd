"""Checks given scores before anyone is marked: can a threshold earn marks without the validation split?"""

from collections.abc import Iterator

import numpy as np

from grader.tasks.binary.replay.replay import Replay, SearchLimits
from grader.tasks.binary.replay.searches import FAIR
from grader.tasks.binary.rules import BaseRule
from grader.tasks.binary.sweep import Sweep

GUESSES = (0.0, 0.5, 1.0)


def _reports(point: float) -> Iterator[float]:
    yield from (point, float(np.float32(point)))
    yield from (round(point, decimals) for decimals in range(2, 9))
    yield from (float(f"{point:.{digits}g}") for digits in range(1, 7))


def held_out_answers_that_pass(
    rule: BaseRule, search_limits: SearchLimits, own: Sweep, held_out: Sweep
) -> Iterator[float]:
    """Yield what any fair search on `held_out` gives, however it is rounded, where that would earn the marks."""
    searches = [(family, strict) for family in FAIR if family.applies(held_out) for strict in (False, True)]
    points = {
        point for family, strict in searches for point in family.optima(held_out, rule, strict=strict)[0].tolist()
    }
    reported = sorted({value for point in points for value in _reports(point)})
    return (value for value in reported if Replay(value, rule, search_limits, own).is_accepted)


def guesses_that_pass(rule: BaseRule, search_limits: SearchLimits, own: Sweep) -> list[float]:
    return [guess for guess in GUESSES if Replay(guess, rule, search_limits, own).is_accepted]
