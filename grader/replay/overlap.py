"""Checks given scores before anyone is marked: can a threshold earn marks without the validation split?"""

from collections.abc import Iterator

import numpy as np

from grader.metrics.rules import BaseRule
from grader.metrics.sweep import Sweep
from grader.replay.replay import Fairness, Replay
from grader.replay.searches import FAIR

GUESSES = (0.0, 0.5, 1.0)


def _reports(point: float) -> Iterator[float]:
    yield from (point, float(np.float32(point)))
    yield from (round(point, decimals) for decimals in range(2, 9))
    yield from (float(f"{point:.{digits}g}") for digits in range(1, 7))


def held_out_answers_that_pass(rule: BaseRule, fairness: Fairness, own: Sweep, held_out: Sweep) -> Iterator[float]:
    """Yield what any fair search on `held_out` gives, however it is rounded, where that would earn the marks."""
    searches = [(family, strict) for family in FAIR if family.applies(held_out) for strict in (False, True)]
    points = {
        point for family, strict in searches for point in family.optima(held_out, rule, strict=strict)[0].tolist()
    }
    reported = sorted({value for point in points for value in _reports(point)})
    return (value for value in reported if Replay(value, rule, fairness, own).is_fair)


def guesses_that_pass(rule: BaseRule, fairness: Fairness, own: Sweep) -> list[float]:
    return [guess for guess in GUESSES if Replay(guess, rule, fairness, own).is_fair]
