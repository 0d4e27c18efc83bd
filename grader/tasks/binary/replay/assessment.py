"""Decides whether a threshold earns full marks: by the search that gives it, or by how good it is."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from grader.records.data import Bools, Floats, Ints
from grader.tasks.binary.replay.band import WIDTH, promised_merit
from grader.tasks.binary.replay.claim import claim_of
from grader.tasks.binary.replay.replay import AppliedThreshold, Hit, Replay
from grader.tasks.binary.rules import PrecisionFloor, least_tie
from grader.tasks.binary.sweep import Sweep

DIGITS = 3
"""The fewest significant digits of a rounding, where no listed search gives the number."""


class Assessment(Replay):
    """A reported threshold, judged on the split where it was to be chosen. No other split plays a part."""

    def _is_blind(self, threshold: float | Floats, cut: int | Ints) -> Any:
        """Tell a threshold that alerts on every row, or would with `>=`, where that is not the best one."""
        sweep = self.sweep
        return (threshold <= sweep.values[0]) & (sweep.alerts[cut] >= sweep.rows - 1) & ~self.best_cuts[-1]

    def _fair_hits(self) -> Iterator[Hit]:
        return (hit for hit in self.listed_hits() if not self._is_blind(hit.threshold, hit.cut))

    @cached_property
    def is_replayed(self) -> bool:
        """Whether it decides as an optimum does, or a listed search gives it."""
        if self.value is None or self.optimum is None:
            return self.is_listed
        return any(self.best_cuts[cut] for cut in self.cuts) or any(self._fair_hits())

    def _at_least(self, merit: float) -> Bools:
        """Mark the cuts that meet the rule and have this much merit. Alerting on every row must be the very best."""
        merits = self.rule.merit(self.sweep)
        cuts: Bools = merits > -np.inf if merit == -np.inf else merits >= least_tie(merit)
        cuts[-1] &= self.best_cuts[-1]
        return cuts

    @cached_property
    def _promised_merit(self) -> float | None:
        if self.optimum is None or self.search_limits.candidates != "any":
            return None
        sweep, rule, best = self.sweep, self.rule, self.sweep.threshold(int(self.best_cuts.argmax()))
        return sweep.once(("promised", rule), lambda: promised_merit(sweep, rule, best))

    def _least_listed_merit(self) -> float:
        """Give the merit of the worst answer that any listed search returns, each under its better comparison."""
        sweep, merits = self.sweep, self.rule.merit(self.sweep)
        found = [
            family.optima(sweep, self.rule, strict=strict)
            for family in self.search_limits.families
            if family.applies(sweep)
            for strict in self.ways
        ]
        least = float(merits[self.best_cuts].min())
        if not found:
            return least
        points, cuts = map(np.concatenate, zip(*found, strict=True))
        answers = points[~self._is_blind(points, cuts)]
        by_way = [merits[sweep.cuts(answers, strict=way)] for way in self.ways]
        return float(np.max(by_way, axis=0).min(initial=least))

    @cached_property
    def good_cuts(self) -> Bools:
        """The cuts that earn full marks: those of the band, and all that are as good as a listed search's answer."""
        if self.optimum is None:
            return self.best_cuts
        key, promised = ("least listed", self.rule, self.search_limits), self._promised_merit
        least = self.sweep.once(key, self._least_listed_merit)
        return self._at_least(least if promised is None else min(least, promised))

    @property
    def accepted(self) -> tuple[float, float] | None:
        """The scores between which every threshold earns full marks, around the optimum."""
        if self.optimum is None:
            return None
        best, poor = self.sweep.cut(self.optimum.threshold, strict=self.optimum.strict), (~self.good_cuts).nonzero()[0]
        fewest, most = poor[poor < best].max(initial=0) + 1, poor[poor > best].min(initial=len(self.sweep.values))
        return self.sweep.threshold(int(most)), self.sweep.threshold(int(min(fewest, most)))

    def _rounds_from_the_band(self, value: float) -> bool:
        if self._promised_merit is None or self.sweep.cut(value) == len(self.sweep.values):
            return False
        claim = claim_of(value, self.sweep, max(DIGITS, self.search_limits.digits or 0))
        return bool(
            self._at_least(self._promised_merit)[self.sweep.cut(claim.high) : self.sweep.cut(claim.low) + 1].any()
        )

    @cached_property
    def is_accepted(self) -> bool:
        if self.is_replayed:
            return True
        if self.value is None:
            # A search can step over every stretch in which precision reaches its floor.
            return isinstance(self.rule, PrecisionFloor) and self._promised_merit == -np.inf
        if self.sweep.are_probabilities and self.value > 1 + WIDTH:
            return False  # No search of probabilities tries this, and anyone could write it.
        return any(self.good_cuts[cut] for cut in self.cuts) or self._rounds_from_the_band(self.value)

    def readings(self) -> Iterator[AppliedThreshold]:
        """Give the value itself, and then each optimum that it is a rounding of."""
        yield from (AppliedThreshold(math.inf if self.value is None else self.value, strict) for strict in self.ways)
        yield from (AppliedThreshold(hit.threshold, strict) for hit in self._fair_hits() for strict in self.ways)

    def unrounded(self, other: Sweep, alerts: int) -> Iterator[AppliedThreshold]:
        """Give a value that rounds to the reported one and raises this many alerts on another split, if there is one.

        It may come from a search that is not on the list. Behind a right answer, it must itself earn full marks.
        """
        cut = int(other.alerts.searchsorted(alerts))
        if self.value is None or not 0 < cut < len(other.values) or other.alerts[cut] != alerts:
            return
        claim = claim_of(self.value, self.sweep)
        low = max(claim.low, math.nextafter(other.threshold(cut + 1), math.inf))
        high = min(claim.high, other.threshold(cut))
        if low > high:
            return
        if not self.is_accepted or self.good_cuts[self.sweep.cut(high) : self.sweep.cut(low) + 1].any():
            yield AppliedThreshold(high)
