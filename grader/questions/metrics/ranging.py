"""A question that is asked once for each of several models, splits, classes or groups, and the gaps between them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice, permutations
from typing import Any, NamedTuple

from grader.questions.base import Given, Verdict, to_json_value
from grader.questions.hints import tell, unexplained
from grader.questions.metrics.part import Part
from grader.records.data import Words
from grader.tasks.binary.mistakes.diagnosis import accounts_of
from grader.tasks.binary.mistakes.mistake import WrongAnswer
from grader.tasks.diagnosis import Account, best_accounts
from grader.tasks.sample import DEFAULT_CONVENTION
from grader.tasks.summaries import SIGNED_GAP, SUMMARY_MISTAKES, gap_or_ratio
from grader.tasks.tolerance import Tolerance


def field_name(names: Sequence[str], metric: str) -> str:
    return "_".join((*names, metric))


class NamedPart(NamedTuple):
    names: tuple[str, ...]
    """Its model, split, class and group, as far as the question ranges over those."""
    part: Part

    def own(self, given: Given, metrics: Collection[str]) -> dict[str, Any]:
        """Pick this part's fields from the whole answer. A threshold of the student's own is shared."""
        fields = {field_name(self.names, metric): metric for metric in metrics} | {"threshold": "threshold"}
        return {metric: given[field] for field, metric in fields.items() if field in given}


def siblings(parts: Sequence[NamedPart]) -> dict[tuple[str, ...], list[NamedPart]]:
    """Gather the parts that differ only in their last name. A gap is taken across those."""
    gathered: dict[tuple[str, ...], list[NamedPart]] = {}
    for each in parts:
        gathered.setdefault(each.names[:-1], []).append(each)
    return gathered


def as_number(verdict: Verdict) -> float | None:
    return verdict.expected if isinstance(verdict.expected, int | float) else None


def is_a_slip(verdicts: Sequence[Verdict], own: Sequence[float | None]) -> bool:
    """Tell whether these values took work: one is right or explained, and no other is a mere 0, 1 or blank."""
    is_known = [each.status in ("correct", "carried") or bool(each.diagnoses) for each in verdicts]
    return any(is_known) and all(known or value not in (None, 0, 1) for known, value in zip(is_known, own, strict=True))


def _gap_mistakes(values: Sequence[float | None], is_ratio: bool, conventions: Collection[str]) -> Iterator[Account]:
    defined = [value for value in values if value is not None]
    if SIGNED_GAP in conventions:
        yield Account(DEFAULT_CONVENTION, {"value": gap_or_ratio(values, is_ratio, ())})
    if is_ratio and (true := gap_or_ratio(values, True, conventions)):
        yield Account(SUMMARY_MISTAKES["inverted-ratio"], {"value": 1 / true})
    elif SIGNED_GAP not in conventions:
        pairs = islice(permutations(defined, 2), 200)
        yield from (Account(SUMMARY_MISTAKES[SIGNED_GAP], {"value": one - other}) for one, other in pairs)


class GapMarker(NamedTuple):
    tolerance: Tolerance
    conventions: Collection[str]
    undefined: float | None
    words: Words

    def _of(self, values: Sequence[float | None], is_ratio: bool) -> float | None:
        value = gap_or_ratio(values, is_ratio, self.conventions)
        return self.undefined if value is None else value

    def judge(
        self,
        given: Given,
        is_ratio: bool,
        readings: Sequence[Sequence[float | None]],
        own: Sequence[float | None] | None,
    ) -> Verdict:
        """`given` has the answer under `value`. `readings` has the groups' true values, for each way to compare.

        `own` has the student's, unless they are invented.
        """
        true, agrees = self._of(readings[0], is_ratio), self.tolerance.agrees
        definition = "the smallest value divided by the largest" if is_ratio else "the largest value minus the smallest"
        hint = unexplained("the handout defines it" if SIGNED_GAP in self.conventions else definition)
        verdict = Verdict("incorrect", to_json_value(true), hint)
        if "value" not in given:
            return verdict
        if any(agrees(given["value"], self._of(values, is_ratio)) for values in readings):
            return Verdict("correct", verdict.expected)
        # Values that are all the same take no work to compare.
        if own is not None and len(set(own)) > 1 and agrees(given["value"], self._of(own, is_ratio)):
            return Verdict("carried", verdict.expected, "Follows from your own values.")
        accounts = [
            *_gap_mistakes(readings[0], is_ratio, self.conventions),
            *accounts_of(WrongAnswer(given, {"value": true})),
        ]
        tell({"value": verdict}, best_accounts(accounts, given, ["value"], lambda _, a, b: agrees(a, b)), self.words)
        return verdict
