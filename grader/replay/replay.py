"""Decides whether a fair search on one split gives a threshold. No other split plays a part."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from grader.metrics.rules import BaseRule, PrecisionFloor
from grader.metrics.sweep import Sweep
from grader.model.data import Bools
from grader.replay.claim import Claim, claim_of
from grader.replay.searches import FAIR, MIDPOINTS, SCORES, Family, grid

Comparison = Literal[">=", ">"]


def strictness(comparison: Comparison | None) -> tuple[bool, ...]:
    """List the ways of comparing that are allowed: `>=` is False and `>` is True."""
    return (False, True) if comparison is None else (comparison == ">",)


class Fairness(NamedTuple):
    """How far a question narrows the fair searches."""

    candidates: Literal["any", "scores"] | float = "any"
    comparison: Comparison | None = None
    digits: int | None = None

    @property
    def families(self) -> tuple[Family, ...]:
        if isinstance(self.candidates, float):
            return (grid(self.candidates),)
        return FAIR if self.candidates == "any" else (SCORES, MIDPOINTS)


class Reading(NamedTuple):
    """One way to apply a reported threshold."""

    threshold: float
    strict: bool = False

    def __str__(self) -> str:
        return f"score {'>' if self.strict else '>='} {self.threshold:.10g}"


class Hit(NamedTuple):
    """A search's result that a claim could stand for."""

    threshold: float
    cut: int
    family: Family


def hits(
    claim: Claim, sweep: Sweep, rule: BaseRule, families: Iterable[Family] = FAIR, comparison: Comparison | None = None
) -> Iterator[Hit]:
    """Replay the searches that try any threshold near the claim, which for a long number is few of them."""
    for family in families:
        if family.applies(sweep) and claim.covers_any(family.thresholds(sweep)):
            for strict in strictness(comparison):
                points, cuts = family.optima(sweep, rule, strict=strict)
                near = (points >= claim.low) & (points <= claim.high)
                for point, cut in dict.fromkeys(zip(points[near].tolist(), cuts[near].tolist(), strict=True)):
                    yield Hit(point, cut, family)


class Replay:
    """A reported threshold on the split where it was to be chosen. `None` says that no threshold meets the rule."""

    def __init__(self, value: float | None, rule: BaseRule, fairness: Fairness, sweep: Sweep) -> None:
        self.value, self.rule, self.fairness, self.sweep = value, rule, fairness, sweep
        self.ways = strictness(fairness.comparison)

    @cached_property
    def _optima(self) -> Bools:
        if not isinstance(self.fairness.candidates, float):
            return self.rule.optima(self.sweep)
        optima = np.zeros(len(self.sweep.alerts), dtype=bool)
        for strict in self.ways:
            optima[grid(self.fairness.candidates).optima(self.sweep, self.rule, strict=strict)[1]] = True
        return optima

    @cached_property
    def optimum(self) -> Reading | None:
        """The highest of the best thresholds, if there are any."""
        cut, strict = int(self._optima.argmax()), self.ways[0]
        if not self._optima[cut]:
            return None
        if isinstance(self.fairness.candidates, float):
            points = grid(self.fairness.candidates).optima(self.sweep, self.rule, strict=strict)[0]
            return Reading(round(float(points.max()), 12), strict) if len(points) else None
        if strict:
            is_last = cut == len(self.sweep.values)
            return Reading(-math.inf if is_last else self.sweep.threshold(cut + 1), strict)
        return Reading(self.sweep.threshold(cut))

    @property
    def accepted(self) -> tuple[float, float] | None:
        """The scores between which every threshold decides as the optimum does."""
        if self.optimum is None:
            return None
        cut, last = self.sweep.cut(self.optimum.threshold, strict=self.optimum.strict), len(self.sweep.values)
        return self.sweep.threshold(min(cut + 1, last)), self.sweep.threshold(max(cut, 1))

    @cached_property
    def fair_hits(self) -> list[Hit]:
        if self.value is None:
            return []
        claim = claim_of(self.value, self.sweep, self.fairness.digits)
        found = hits(claim, self.sweep, self.rule, self.fairness.families, self.fairness.comparison)
        everything = len(self.sweep.values)
        if self._optima[everything]:
            return list(found)
        # With rare positives a grid, or a rounding, often lands on 0. Anyone could write that.
        rounds_to_everything = self.sweep.cut(self.value) == everything
        return [
            hit
            for hit in found
            if not (hit.cut == everything and (hit.family.is_grid or self.value <= 0))
            and not (rounds_to_everything and abs(hit.threshold - self.value) > claim.noise)
        ]

    def _may_find_nothing(self) -> bool:
        """Tell whether a fair search misses a precision floor that only the very top scores reach."""
        return isinstance(self.rule, PrecisionFloor) and any(
            family.is_grid
            and family.applies(self.sweep)
            and not len(family.optima(self.sweep, self.rule, strict=way)[0])
            for family in self.fairness.families
            for way in self.ways
        )

    @cached_property
    def is_fair(self) -> bool:
        if self.value is None:
            return self.optimum is None or self._may_find_nothing()
        cuts = [self.sweep.cut(self.value, strict=strict) for strict in self.ways]
        if self.optimum is None:
            # scikit-learn's curve ends at no alerts with precision 1, so honest code lands there.
            return isinstance(self.rule, PrecisionFloor) and cuts[0] == 0
        return any(self._optima[cut] for cut in cuts) or bool(self.fair_hits)

    def readings(self) -> Iterator[Reading]:
        """Give the value itself, and then each optimum that it is a rounding of."""
        yield from (Reading(math.inf if self.value is None else self.value, strict) for strict in self.ways)
        yield from (Reading(hit.threshold, strict) for hit in self.fair_hits for strict in self.ways)

    def unrounded(self, other: Sweep, alerts: int) -> Iterator[Reading]:
        """Give a value that rounds to the reported one and raises this many alerts on another split, if there is one.

        It may come from a search that is not on the list. Behind a right answer, it must itself be an optimum.
        """
        cut = int(other.alerts.searchsorted(alerts))
        if self.value is None or not 0 < cut < len(other.values) or other.alerts[cut] != alerts:
            return
        claim = claim_of(self.value, self.sweep)
        low, high = (
            max(claim.low, math.nextafter(other.threshold(cut + 1), math.inf)),
            min(claim.high, other.threshold(cut)),
        )
        if low <= high and (not self.is_fair or self._optima[self.sweep.cut(high) : self.sweep.cut(low) + 1].any()):
            yield Reading(high)
