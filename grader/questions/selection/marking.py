"""Marks one answer to a `selection` question, under one criterion."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from grader.questions import charts
from grader.questions.base import Given, Outcome, Verdict, to_json_value
from grader.questions.hints import tell, unexplained
from grader.questions.selection.settings import SelectionSettings
from grader.records.data import Dataset
from grader.records.report import Case, Flag, Origin
from grader.records.text import show
from grader.tasks.binary.mistakes.catalogue import CATALOGUE
from grader.tasks.binary.mistakes.diagnosis import accounts_of
from grader.tasks.binary.mistakes.mistake import WrongAnswer
from grader.tasks.diagnosis import Account, KnownMistake, best_accounts
from grader.tasks.registry import TASKS
from grader.tasks.sample import Sample
from grader.tasks.summaries import SUMMARY_MISTAKES, mean_of, other_spreads, spreads
from grader.tasks.tolerance import Tolerance

_MOST_FOLDS_TO_DIAGNOSE = 30
_FEWEST_TO_FLAG = 2
_NEAR = 0.25
"""Values that are all wrong for no known reason are invented, unless all lie within this share of the true ones."""
_WORDS = {"mean": "mean", "spread": "standard deviation", "folds": "list"}


def _is_precise(value: float) -> bool:
    """Tell whether a number has digits enough that it would not equal another by chance."""
    return float(f"{value:.2g}") != value


def pooled(samples: Sequence[Sample]) -> Sample:
    amounts = {name: np.concatenate([each.amounts[name] for each in samples]) for name in samples[0].amounts}
    labels, predicted = (np.concatenate([getattr(each, part) for each in samples]) for part in ("labels", "predicted"))
    return replace(samples[0], labels=labels, predicted=predicted, amounts=amounts)


def _fold_values(samples: Sequence[Sample], criterion: str, *, counts_as_zero: bool) -> list[list[float]]:
    """Give each fold's value, and after that the same under every other right convention. NaN is undefined.

    Where an undefined value counts as 0, as in scikit-learn's scorers, leaving that fold out is right too.
    """
    accepted = [sample.accepted(criterion) for sample in samples]
    ways = [[each[way] if way < len(each) else each[0] for each in accepted] for way in range(max(map(len, accepted)))]
    ways.append([each[-1] for each in accepted])
    lists = [[(0.0 if counts_as_zero else math.nan) if v is None else v for v in values] for values in ways]
    lists += [[value for value in values if value is not None] or [math.nan] for values in ways if counts_as_zero]
    return [list(values) for values in dict.fromkeys(map(tuple, lists))]


def _or_undefined(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


@dataclass
class SelectionMarker:
    question: SelectionSettings
    given: Given
    data: Dataset
    tolerance: Tolerance
    criterion: str
    samples: Mapping[str, Sequence[Sample]]
    """By candidate: one for each fold."""
    on_other_splits: Callable[[], Mapping[str, Mapping[str, Sample]]]
    """By split, and then by candidate. Only open splits, and only where the question is about one split."""

    def __post_init__(self) -> None:
        self.metric = TASKS[self.data.task].metrics[self.criterion]
        # An error that cannot be computed must not pass for a perfect one.
        counts_as_zero = self.metric.sign > 0 or (self.data.task == "binary" and not self.question.split)
        self.values = {
            name: _fold_values(folds, self.criterion, counts_as_zero=counts_as_zero)
            for name, folds in self.samples.items()
        }

    def _summaries(self, candidate: str, values: Sequence[float]) -> dict[str, list[Any]]:
        """By field: what is right, for someone who found these values on the folds."""
        right: dict[str, list[Any]] = {"mean": [mean_of(values)], "spread": [0.0]}
        if len(values) > 1 and "spread" in self.question.summaries:
            right["spread"] = spreads(values, self.question.conventions)
        right["folds"] = [[value for value in values if not math.isnan(value)]]
        return {
            self.question.value_field(candidate, summary): list(map(_or_undefined, right[summary]))
            for summary in self.question.summaries
        }

    def agrees(self, field: str, given: Any, true: Any) -> bool:
        if isinstance(given, list):
            return isinstance(true, list) and len(given) == len(true) and all(map(self.tolerance.agrees, given, true))
        return not isinstance(true, list) and self.tolerance.agrees(given, true)

    def _accounts_in_each_fold(self, candidate: str) -> Iterator[Account]:
        """Make each mistake in every fold, and then take the mean and the spread as a right answer would."""
        samples, criterion = self.samples[candidate], [self.criterion]
        by_mistake: dict[tuple[KnownMistake, str, int], list[float]] = {}
        for sample in samples if len(samples) <= _MOST_FOLDS_TO_DIAGNOSE else ():
            seen: dict[tuple[KnownMistake, str], int] = {}
            for mistake, values, detail in TASKS[self.data.task].accounts(sample, criterion, criterion):
                if self.criterion in values:
                    seen[mistake, detail] = seen.get((mistake, detail), 0) + 1
                    by_mistake.setdefault((mistake, detail, seen[mistake, detail]), []).append(
                        values[self.criterion] or 0
                    )
        for (mistake, detail, _), found in by_mistake.items():
            if len(found) == len(samples) and all(map(math.isfinite, found)) and any(found):
                summaries = self._summaries(candidate, found)
                yield from (Account(mistake, {f: v[way] for f, v in summaries.items()}, detail) for way in (0, -1))

    def _accounts(self, candidate: str) -> Iterator[Account]:
        mean, spread = (self.question.value_field(candidate, summary) for summary in ("mean", "spread"))
        values = self.values[candidate][0]
        yield from self._accounts_in_each_fold(candidate)
        if self.metric.sign < 0:
            negated = self._summaries(candidate, [-value for value in values])
            yield Account(SUMMARY_MISTAKES["negated-score"], {field: right[0] for field, right in negated.items()})
        if len(values) > 1:
            yield Account(CATALOGUE["pooled-folds"], {mean: pooled(self.samples[candidate]).value(self.criterion)})
            yield from (
                Account(SUMMARY_MISTAKES[code], {spread: v}, detail) for code, detail, v in other_spreads(values)
            )

    @cached_property
    def _elsewhere(self) -> dict[str, dict[str, float]]:
        found = self.on_other_splits().items()
        return {
            split: {name: (each.value(self.criterion) or 0) for name, each in samples.items()}
            for split, samples in found
        }

    def _diagnose(self, verdicts: dict[str, Verdict], wrong: dict[str, Any]) -> None:
        question = self.question
        numbers = {field: true for field, true in wrong.items() if not isinstance(true, list)}
        at_fault = [
            c for c in self.samples if any(question.value_field(c, each) in wrong for each in question.summaries)
        ]
        on_other_rows = (
            Account(CATALOGUE["wrong-split"], {question.value_field(name): v for name, v in values.items()}, split)
            for split, values in self._elsewhere.items()
        )
        accounts = chain(accounts_of(WrongAnswer(self.given, numbers)), on_other_rows, *map(self._accounts, at_fault))
        tell(verdicts, best_accounts(accounts, self.given, wrong, self.agrees), self.data.words)

    def _best(self, values: Mapping[str, float]) -> list[str]:
        decimals, ties = self.question.decimals, self.question.ties
        merits = {
            name: self.metric.sign * (v if decimals is None else round(v, decimals)) for name, v in values.items()
        }
        merits = {name: merit for name, merit in merits.items() if not math.isnan(merit)} or dict.fromkeys(merits, 0)
        top = max(merits.values())
        tied = [name for name, merit in merits.items() if top - merit <= 1e-9 * max(1e-6, abs(top))]
        return tied if ties == "any" else [tied[0 if ties == "first" else -1]]

    def _judge_winner(self, verdicts: Mapping[str, Verdict]) -> Verdict:
        winner = self.given.get("winner")
        ways = range(max(map(len, self.values.values())))
        means = [
            {name: mean_of(each[way if way < len(each) else 0]) for name, each in self.values.items()} for way in ways
        ]
        winners = self._best(means[0])
        if any(winner in self._best(each) for each in means):
            return Verdict("correct", winner)
        fields = {name: self.question.value_field(name) for name in self.values}
        own = {
            name: self.given[field] for name, field in fields.items() if isinstance(self.given.get(field), float | int)
        }
        if any("negated-score" in verdicts[field].diagnoses for field in fields.values() if field in verdicts):
            own = {name: abs(value) for name, value in own.items()}
        is_a_slip = any(
            verdicts[fields[name]].status == "correct" or verdicts[fields[name]].diagnoses for name in own
        ) or all(abs(value - means[0][name]) <= _NEAR * abs(means[0][name]) for name, value in own.items())
        # Means that are all the same single out no winner, and so earn nothing for one.
        if is_a_slip and len(own) == len(fields) and len(set(own.values())) > 1 and winner in self._best(own):
            return Verdict("carried", winners[0], f"Follows from your {'values' if self.question.split else 'means'}.")
        direction = "lowest" if self.metric.sign < 0 else "highest"
        message = (
            f"Name as the winner the candidate with the {direction} "
            f"{'' if self.question.split else 'mean '}{self.metric.label}."
        )
        return Verdict(
            "incorrect",
            winners[0],
            message + ("" if self.question.ties == "any" else " Check the handout's rule for ties."),
        )

    def _case(self, split: str) -> Case:
        question, label = self.question, self.metric.label
        return Case(
            subject=question.id,
            required=f"To measure each model's {label} on the {question.split} rows, and to pick the best one there.",
            found=f"Every value that the student gave is the one on the {split} rows. The model that they picked, "
            f"{self.given['winner']}, is the best on those rows, and not on the {question.split} rows.",
            strength="At least two different numbers match to three or more digits, which luck is unlikely to give.",
            innocent=(
                f"The {split} rows, passed by accident in place of the {question.split} rows",
                f"The numbers of a final report on {split}, copied into this answer",
            ),
        )

    def _trace(self, outcome: Outcome) -> None:
        """Look for a wrong winner among the best on held-out rows. It changes no mark."""
        question, winner = self.question, self.given.get("winner")
        if question.split not in ("train", "validation") or self.data.own_split:
            return
        for split, values in self._elsewhere.items():
            if split in ("train", "validation") or winner not in self._best(values):
                continue
            by_field = {question.value_field(name): value for name, value in values.items()}
            is_quoted = all(
                field in self.given and self.agrees(field, self.given[field], value)
                for field, value in by_field.items()
            )
            # Only values that the right split does not give are evidence, and equal ones count once.
            telling = {self.given[f] for f in by_field if is_quoted and outcome.verdicts[f].status != "correct"}
            is_strong = len(telling) >= _FEWEST_TO_FLAG and all(map(_is_precise, telling))
            outcome.origin = Origin(source="test", evidence="strong" if is_strong else "weak")
            if is_strong:
                message = (
                    f"{question.id}: every value given is the one on {split}, and {winner} is best there but not on "
                    f"{question.split}. Passing the wrong rows by accident gives the same."
                )
                outcome.flags = (Flag(code="tuned-on-test", message=message, case=self._case(split)),)
            else:
                outcome.note = f"{winner} is the best on {split}. That is too weak to be evidence."

    def mark(self, *, with_figures: bool) -> Outcome:
        question, outcome, wrong = self.question, Outcome({}), {}
        for candidate, lists in self.values.items():
            by_way = [self._summaries(candidate, values) for values in lists]
            for summary, field in zip(question.summaries, by_way[0], strict=True):
                rights = [right for summaries in by_way for right in summaries[field]]
                if field in self.given and any(self.agrees(field, self.given[field], right) for right in rights):
                    outcome.verdicts[field] = Verdict("correct", to_json_value(rights[0]))
                    continue
                hint = (
                    self.metric.formula
                    if question.split
                    else f"the {_WORDS[summary]} of the folds' {self.metric.label}"
                )
                working = (
                    "" if question.split else f"The folds give {show(lists[0][:20])}{', …' if lists[0][20:] else '.'}"
                )
                outcome.verdicts[field] = Verdict("incorrect", to_json_value(rights[0]), unexplained(hint), working)
                if field in self.given:
                    wrong[field] = rights[0]
        if wrong:
            self._diagnose(outcome.verdicts, wrong)
        if len(self.values) > 1:
            outcome.verdicts["winner"] = self._judge_winner(outcome.verdicts)
            if outcome.verdicts["winner"].status != "correct" and "winner" in self.given:
                self._trace(outcome)
        if with_figures:
            heights = {
                name: list(map(_or_undefined, lists[0][:_MOST_FOLDS_TO_DIAGNOSE]))
                for name, lists in self.values.items()
            }
            if all(len(lists[0]) <= _MOST_FOLDS_TO_DIAGNOSE for lists in self.values.values()):
                outcome.charts = charts.by_name(self.metric.label, question.split or "by fold", heights, sealed=False)
        return outcome
