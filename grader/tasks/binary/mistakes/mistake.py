"""What an entry of the catalogue is, and what it is given to recompute from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from grader.tasks.binary.definitions import METRICS, MetricInputs
from grader.tasks.binary.formulas import Formula
from grader.tasks.binary.reliability import Strategy
from grader.tasks.binary.rules import BaseRule
from grader.tasks.binary.sweep import Sweep
from grader.tasks.diagnosis import KnownMistake

Numbers = Mapping[str, float | None]


class Binning(NamedTuple):
    """What a reliability table is made from."""

    sweep: Sweep
    bins: int
    strategy: Strategy


@dataclass
class WrongAnswer:
    """An answer in which some numbers are wrong."""

    given: Numbers
    wrong: Numbers
    """The true value of each field that is wrong."""
    inputs: MetricInputs | None = None
    threshold: float | None = None
    other_splits: Callable[[], Mapping[str, MetricInputs]] = dict
    formula: Formula | None = None
    own_file: str | None = None
    """The predictions file, where the scores are the student's own."""
    binning: Binning | None = None

    @cached_property
    def counts_given(self) -> list[str]:
        return [name for name in self.given if METRICS[name].is_count]

    @cached_property
    def has_wrong_score_metric(self) -> bool:
        return any(METRICS[name].needs in ("ranking", "probabilities") for name in self.wrong if name in METRICS)


class Explanation(NamedTuple):
    """What a student who made the mistake would have written: a whole case, or the fields that it touches."""

    values: MetricInputs | Numbers
    detail: str = ""


class Fits(Protocol):
    def __call__(self, rule: BaseRule, sweep: Sweep | None = None, *, mirrored: bool = False) -> bool:
        """Tell whether a fair search for `rule` gives the student's threshold (or 1 minus it, if mirrored)."""


@dataclass
class WrongThreshold:
    """A threshold that no fair search gives."""

    value: float
    rule: BaseRule
    sweep: Sweep
    fits: Fits
    stands_for: Callable[[float], bool]
    """Whether the student's number could be a rounding of this one."""
    is_searchable: bool
    """Whether any search on this split tries the number at all."""
    other_splits: Mapping[str, Sweep]


@dataclass(frozen=True, eq=False)
class Mistake(KnownMistake):
    """One entry, with a recipe for each kind of answer that it can spoil."""

    metrics: Callable[[WrongAnswer, MetricInputs], Iterable[Explanation]] | None = None
    formula: Callable[[Formula], Iterable[float]] | None = None
    number: Callable[[WrongAnswer], Iterable[Explanation]] | None = None
    """For mistakes that can spoil any number."""
    threshold: Callable[[WrongThreshold], Iterable[str]] | None = None
    """Yields a description of each search that gives the student's threshold."""
    in_some_fields: bool = True
    """Whether it can be made in ratios alone. Misreading a matrix cannot, if the counts are right."""
