"""Explains a threshold that earned no marks: innocent accounts first, then the held-out splits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from grader.records.data import FOR_CHOOSING, Dataset
from grader.records.report import Evidence, Flag, Origin, Source
from grader.records.text import listed, show, show_chance
from grader.tasks.binary.mistakes.catalogue import CATALOGUE
from grader.tasks.binary.mistakes.mistake import WrongThreshold
from grader.tasks.binary.replay.claim import claim_of
from grader.tasks.binary.replay.coincidence import STRONG
from grader.tasks.binary.replay.origin import Match, held_out_match
from grader.tasks.binary.replay.replay import Hit, Replay, hits
from grader.tasks.binary.replay.searches import COARSE, FAIR, SCORES
from grader.tasks.binary.rules import BaseRule, PrecisionFloor, RecallFloor
from grader.tasks.binary.sweep import Sweep

TRIED = (
    "every fair search, with both comparisons and every tie",
    "coarser grids and shorter roundings",
    "other rules, and the two costs swapped",
    "the other class as positive, and the other column of scores",
    "arrays one place out of line, and argmax over a NaN",
    "the default of 0.5, and the cost formula",
    "the training rows, where they have scores",
    "any score, midpoint or grid point that the permitted rows offer",
)
_SOURCES: dict[str, Source] = {"default-threshold": "default", "cost-formula": "formula", "wrong-split": "train"}


def source_of(split: str) -> Source:
    return "train" if split == "train" else "test" if split == "test" else "validation"


@dataclass
class Trace:
    """Where a wrong threshold may have come from. Nothing here feeds back into its mark."""

    replay: Replay
    value: float
    data: Dataset
    on: str
    sweeps: Mapping[str, Sweep]
    """Every other split that has labels and scores."""

    def __post_init__(self) -> None:
        self.fair_game = {name: sweep for name, sweep in self.sweeps.items() if name in FOR_CHOOSING - self.data.sealed}
        self.held_out = {name: sweep for name, sweep in self.sweeps.items() if name not in self.fair_game}
        self.found: list[Hit] = []
        """The unrounded values behind the accounts that fit, by which a dependent question may be judged."""
        self.innocent = self._innocent_accounts()
        self.open_match = self._match(sealed=False)
        self.found += self.open_match.hits if self.open_match else []
        self.match = self.open_match or self._match(sealed=True)

    def _innocent_accounts(self) -> dict[str, str]:
        own, rule = self.replay.sweep, self.replay.rule
        claim = claim_of(self.value, own)

        def fits(rule: BaseRule, sweep: Sweep | None = None, *, mirrored: bool = False) -> bool:
            found = list(hits(claim.mirrored() if mirrored else claim, sweep or own, rule))
            self.found += [] if mirrored else found
            return bool(found)

        is_searchable = any(claim.covers_any(family.thresholds(own)) for family in FAIR)
        answer = WrongThreshold(
            self.value, rule, own, fits, lambda x: claim.low <= x <= claim.high, is_searchable, self.fair_game
        )
        accounts = {}
        if is_searchable and fits(rule):
            accounts["other-search"] = "a search or a rounding that does not count here"
        elif self.value and next(hits(claim_of(self.value, own, fewest_places=1), own, rule, [SCORES]), None):
            accounts["too-few-digits"] = "the optimum, rounded to one decimal"
        if next(hits(claim, own, rule, [COARSE]), None):
            accounts["coarse-grid"] = f"the best point of a coarse grid on {self.on}"
        for mistake in CATALOGUE.values():
            if mistake.threshold and (account := next(iter(mistake.threshold(answer)), None)):
                accounts[mistake.code] = account
        return accounts

    def _match(self, *, sealed: bool) -> Match | None:
        held_out = {name: sweep for name, sweep in self.held_out.items() if (name in self.data.sealed) == sealed}
        if not held_out or not math.isfinite(self.value):
            return None
        match = held_out_match(self.value, self.replay.rule, [self.replay.sweep, *self.fair_game.values()], held_out)
        # Where one and the same search gives the number on validation too, validation wins.
        same_search = "coarse-grid" if match and match.is_coarse else "other-search"
        return None if same_search in self.innocent else match

    @cached_property
    def is_strong(self) -> bool:
        if self.match is None or self.innocent or self.match.chance >= STRONG:
            return False
        return self.match is self.open_match or not self.replay.rule.needs_labels

    def fits(self, match: Match | None) -> dict[str, str]:
        """List the accounts that fit, by code."""
        if match is None:
            return self.innocent
        return {**self.innocent, "tuned-on-test" if self.is_strong else "fits-test": match.describe(self.on)}

    def hint(self) -> str:
        """Tell the student what fits. Nothing here rests on sealed labels."""
        fits = self.fits(self.open_match)
        redo = f"Choose {self.replay.rule.describe()}, using the {self.on} rows alone."
        if not fits:
            return f"No known mistake gives it. {redo}"
        if len(fits) > 1:
            return f"It fits more than one account: {listed(fits.values(), 'or')}. Any of these may be chance. {redo}"
        ((code, account),) = fits.items()
        detail = account.removeprefix("the optimum on ") if code == "wrong-split" else account
        return f"{CATALOGUE[code].worded(self.data.words, detail)} {redo}"

    def origin(self) -> Origin:
        source: Source = next((_SOURCES[code] for code in self.innocent if code in _SOURCES), "unexplained")
        if self.match and source not in ("default", "formula"):
            source = self.match.source
        elif source == "train" and "train" not in self.innocent["wrong-split"]:
            source = "validation"
        elif source == "unexplained" and self.innocent:
            source = source_of(self.on)
        details = Evidence(
            accepted=self.replay.accepted,
            fits=tuple(self.fits(self.match).values()),
            tried=TRIED if self.match else (),
            chance=self.match.chance if self.match else None,
        )
        evidence: Literal["weak"] | None = None if source == "unexplained" else "weak"
        return Origin(
            source=source,
            evidence="strong" if self.is_strong else evidence,
            secret=bool(self.data.sealed),
            details=details,
        )

    def flags(self, question: str) -> tuple[Flag, ...]:
        if not self.match or not self.is_strong:
            return ()
        message = (
            f"{question}: the threshold {self.value!r} is {self.match.describe(self.on)}. No account that uses only "
            f"{self.on} gives it, and the chance of such a match is no more than {show_chance(self.match.chance)}."
        )
        return (Flag(code="tuned-on-test", message=message),)

    def flattery(self) -> str:
        """Say how much better the held-out split looks at this threshold than at the one that validation gives."""
        match, rule, honest = self.match, self.replay.rule, self.replay.optimum
        if not match or not honest or not self.is_strong:
            return ""
        sweep = self.held_out[match.split]

        def result(cut: int) -> str:
            counts = sweep.counts(cut)
            if isinstance(rule, RecallFloor | PrecisionFloor):
                return f"recall {show(counts.recall, 3)} and precision {show(counts.precision, 3)}"
            return f"{rule.label} {show(rule.criterion(sweep).item(cut), 3)}"

        tuned = match.hits[0].cut if match.source == "test" else sweep.cut(match.hits[0].threshold)
        return (
            f" On {match.split} your threshold shows {result(tuned)}. The one chosen on {self.on} shows "
            f"{result(sweep.cut(honest.threshold, strict=honest.strict))} there, and that is the honest forecast."
        )
