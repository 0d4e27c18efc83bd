"""Decides whether a listed search on one split gives a threshold. No other split plays a part.

`Replay.is_listed` is a stored format: it decides when a variant's data is drawn again, so it must never change, nor
must the searches and the roundings that it reads. Marks come from `Assessment`, which builds on it.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from grader.records.data import Bools
from grader.tasks.binary.replay.claim import Claim, claim_of
from grader.tasks.binary.replay.searches import FAIR, MIDPOINTS, SCORES, Family, grid
from grader.tasks.binary.rules import BaseRule, PrecisionFloor
from grader.tasks.binary.sweep import Sweep

Comparison = Literal[">=", ">"]
AnyReplay = TypeVar("AnyReplay", bound="Replay")


def strictness(comparison: Comparison | None) -> tuple[bool, ...]:
    """List the ways of comparing that are allowed: `>=` is False and `>` is True."""
    return (False, True) if comparison is None else (comparison == ">",)


class SearchLimits(NamedTuple):
    """How far a question narrows the fair searches."""

    candidates: Literal["any", "scores"] | float | tuple[float, ...] = "any"
    comparison: Comparison | None = None
    digits: int | None = None

    @property
    def families(self) -> tuple[Family, ...]:
        if not isinstance(self.candidates, str):
            return (grid(self.candidates),)
        return FAIR if self.candidates == "any" else (SCORES, MIDPOINTS)


class AppliedThreshold(NamedTuple):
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

    def __init__(self, value: float | None, rule: BaseRule, search_limits: SearchLimits, sweep: Sweep) -> None:
        self.value, self.rule, self.search_limits, self.sweep = value, rule, search_limits, sweep
        self.ways = strictness(search_limits.comparison)

    def with_value(self: AnyReplay, value: float) -> AnyReplay:
        """Replay another threshold, without finding the optimum again. That depends on no reported value."""
        other = type(self)(value, self.rule, self.search_limits, self.sweep)
        other.best_cuts, other.optimum = self.best_cuts, self.optimum
        return other

    @cached_property
    def best_cuts(self) -> Bools:
        """The optima among the thresholds that the question allows."""
        if isinstance(self.search_limits.candidates, str):
            return self.rule.optima(self.sweep)
        optima = np.zeros(len(self.sweep.alerts), dtype=bool)
        for strict in self.ways:
            optima[grid(self.search_limits.candidates).optima(self.sweep, self.rule, strict=strict)[1]] = True
        return optima

    @cached_property
    def optimum(self) -> AppliedThreshold | None:
        """The highest of the best thresholds, if there are any."""
        cut, strict = int(self.best_cuts.argmax()), self.ways[0]
        if not self.best_cuts[cut]:
            return None
        if not isinstance(self.search_limits.candidates, str):
            points = grid(self.search_limits.candidates).optima(self.sweep, self.rule, strict=strict)[0]
            return AppliedThreshold(round(float(points.max()), 12), strict) if len(points) else None
        if strict:
            is_last = cut == len(self.sweep.values)
            return AppliedThreshold(-math.inf if is_last else self.sweep.threshold(cut + 1), strict)
        return AppliedThreshold(self.sweep.threshold(cut))

    @cached_property
    def cuts(self) -> list[int]:
        """The cut that the value makes, with each comparison."""
        return [] if self.value is None else [self.sweep.cut(self.value, strict=strict) for strict in self.ways]

    @cached_property
    def _claim(self) -> Claim | None:
        return None if self.value is None else claim_of(self.value, self.sweep, self.search_limits.digits)

    def listed_hits(self) -> Iterator[Hit]:
        """Replay one search at a time, since the first usually settles it."""
        if (claim := self._claim) is None:
            return
        found = hits(claim, self.sweep, self.rule, self.search_limits.families, self.search_limits.comparison)
        everything = len(self.sweep.values)
        if self.best_cuts[everything]:
            yield from found
            return
        # With rare positives a grid, or a rounding, often lands on 0. Anyone could write that.
        rounds_to_everything = self.sweep.cut(claim.value) == everything
        yield from (
            hit
            for hit in found
            if not (hit.cut == everything and (hit.family.is_grid or claim.value <= 0))
            and not (rounds_to_everything and abs(hit.threshold - claim.value) > claim.noise)
        )

    def _may_find_nothing(self) -> bool:
        """Tell whether a fair search misses a precision floor that only the very top scores reach."""
        return isinstance(self.rule, PrecisionFloor) and any(
            family.is_grid
            and family.applies(self.sweep)
            and not len(family.optima(self.sweep, self.rule, strict=way)[0])
            for family in self.search_limits.families
            for way in self.ways
        )

    @cached_property
    def is_listed(self) -> bool:
        if self.value is None:
            return self.optimum is None or self._may_find_nothing()
        if self.optimum is None:
            # scikit-learn's curve ends at no alerts with precision 1, so honest code lands there.
            return isinstance(self.rule, PrecisionFloor) and self.cuts[0] == 0
        return any(self.best_cuts[cut] for cut in self.cuts) or any(self.listed_hits())
