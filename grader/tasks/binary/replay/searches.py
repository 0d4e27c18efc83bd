"""The searches that are replayed. `FAIR` is frozen, since it decides when a variant's data is drawn again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from grader.records.data import Bools, Floats, Ints
from grader.tasks.binary.rules import BaseRule, least_tie
from grader.tasks.binary.sweep import Sweep


class Candidates(NamedTuple):
    """Several lists of thresholds, packed so that all are searched at once."""

    points: Floats
    """Every threshold in any of the lists, ascending."""
    lists: Ints
    """The lists end to end, as places in `points`."""
    sizes: Ints


def _pack(points: Floats, lists: Sequence[Ints]) -> Candidates:
    return Candidates(points, np.concatenate(lists), np.array([len(places) for places in lists]))


@dataclass(frozen=True, eq=False)
class Family:
    """Searches that draw their thresholds in the same way."""

    label: str
    points: Callable[[Sweep], Floats]
    lists: Callable[[Sweep], Candidates] | None = None
    """Needed only where the family has more than one list. Its `points` must be those above."""
    is_grid: bool = False
    suits_any_scores: bool = False

    def applies(self, sweep: Sweep) -> bool:
        return sweep.are_probabilities if self.is_grid and not self.suits_any_scores else True

    def thresholds(self, sweep: Sweep) -> Floats:
        return sweep.once(("points", self), lambda: self.points(sweep))

    def _search(self, sweep: Sweep, rule: BaseRule, strict: bool) -> tuple[Floats, Ints]:
        points, lists = self.thresholds(sweep), self.lists
        cuts = sweep.cuts(points, strict=strict)
        merit = rule.merit(sweep)[cuts]
        if lists is None:
            winners = (merit >= least_tie(merit.max())).nonzero()[0]
        else:
            _, places, sizes = sweep.once(("lists", self), lambda: lists(sweep))
            merit = merit[places]
            best = np.maximum.reduceat(merit, sizes.cumsum() - sizes)
            winners = places[merit >= least_tie(best).repeat(sizes)]
        return points[winners], cuts[winners]

    def optima(self, sweep: Sweep, rule: BaseRule, *, strict: bool) -> tuple[Floats, Ints]:
        """Give every threshold that one of these searches may return, ties included, and the cut of each."""
        if not len(self.thresholds(sweep)):
            return np.empty(0), np.empty(0, np.intp)
        return sweep.once(("search", self, rule, strict), lambda: self._search(sweep, rule, strict))


def roc_corners(sweep: Sweep) -> Bools:
    """Mark the scores that `roc_curve` keeps, from the highest down. It drops those on a straight stretch."""
    corners = np.ones(len(sweep.values), dtype=bool)
    up, across = sweep.tp[2:] - sweep.tp[1:-1], sweep.fp[2:] - sweep.fp[1:-1]
    corners[1:-1] = (up[1:] != up[:-1]) | (across[1:] != across[:-1])
    return corners


def _all_and_thinned(sweep: Sweep) -> Candidates:
    return _pack(sweep.values, [np.arange(len(sweep.values)), roc_corners(sweep)[::-1].nonzero()[0]])


def _spellings(step: float) -> list[Floats]:
    """Spell one grid in each of numpy's ways. Their last bits differ, which matters on a forest's round scores."""
    count = int(1 / step + 1e-9)
    exact = np.round(np.arange(count + 1) * step, 12)
    stepped = np.arange(count + 1) * step
    from_step = step + np.arange(count) * step
    inner = [np.linspace(step, exact[-2], count - 1)] if count > 2 else []
    return [
        exact,
        exact[:-1],
        exact[1:-1] if count > 1 else exact,
        stepped,
        stepped[:-1],
        from_step[: max(count - 1, 1)],
        *inner,
    ]


def _grids(label: str, steps: Iterable[float], sizes: Iterable[int] = ()) -> Family:
    @cache
    def candidates() -> Candidates:
        lists = [grid for step in steps for grid in _spellings(step)] + [np.linspace(0, 1, size) for size in sizes]
        points = np.sort(np.concatenate(lists))
        points = points[np.append(True, points[1:] != points[:-1])]
        return _pack(points, [points.searchsorted(grid) for grid in lists])

    return Family(label, lambda _: candidates().points, lambda _: candidates(), is_grid=True)


@cache
def grid(step_or_points: float | tuple[float, ...]) -> Family:
    """Give the multiples of a step from 0 to 1, or just the points that a question lists."""
    if isinstance(step_or_points, float):
        return _grids(f"the multiples of {step_or_points:g}", [step_or_points])
    points = np.unique(step_or_points)
    return Family("the question's thresholds", lambda _: points, is_grid=True, suits_any_scores=True)


SCORES = Family("the observed scores", lambda sweep: sweep.values, _all_and_thinned)
MIDPOINTS = Family("the midpoints between scores", lambda sweep: (sweep.values[1:] + sweep.values[:-1]) / 2)
SPREAD = Family(
    "100 points from the lowest score to the highest", lambda s: np.linspace(s.values[0], s.values[-1], 100)
)
FINE = _grids("the points of a fine grid", (0.01, 0.005, 0.001), (100, 200, 1000))
MEDIUM = _grids("the points of a coarse grid", (0.02, 0.025, 0.04, 0.05), (50,))
"""The coarse grids that earn part of the marks."""
COARSE = _grids("the points of a coarse grid", (0.02, 0.025, 0.04, 0.05, 0.1), (10, 20, 50))
FAIR = (SCORES, MIDPOINTS, SPREAD, FINE)
