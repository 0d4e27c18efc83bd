"""`threshold`: the student chooses a cut-off by a stated rule, and the rule is replayed on validation."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from grader.questions.base import (
    Earlier,
    FreeAnswer,
    Given,
    Outcome,
    QuestionContext,
    ScoresQuestion,
    Verdict,
    check_amounts,
    the_rows,
)
from grader.questions.choice import check_options, judge_one, one_key
from grader.questions.row_selection import view_of
from grader.questions.rubric_entry import DiagnosedEntry, OptionsEntry
from grader.questions.scores import StudentScores
from grader.questions.second_opinion import ModelStudent
from grader.questions.threshold.marking import Decision, ThresholdMarker, ThresholdOutcome
from grader.reading import values
from grader.reading.answers import AnswerField
from grader.records.data import FOR_CHOOSING, WHOLE, Dataset
from grader.records.report import Asked
from grader.records.schema import Schema
from grader.records.text import in_full, listed
from grader.tasks.binary.replay.assessment import Assessment
from grader.tasks.binary.replay.overlap import GUESSES, held_out_answers
from grader.tasks.binary.replay.replay import Comparison, SearchLimits
from grader.tasks.binary.rules import BaseRule, MeanOverFolds, PrecisionFloor, Rule


class Grid(Schema):
    step: float | None = Field(default=None, ge=0.0001, description="The gap between thresholds.")
    points: int | None = Field(
        default=None, ge=2, le=10_001, description="In place of a step: this many, evenly spaced."
    )
    start: float = Field(default=0, description="The lowest threshold.")
    stop: float = Field(default=1, description="The highest threshold.")

    @model_validator(mode="after")
    def _has_points(self) -> "Grid":
        if (self.step is None) == (self.points is None):
            raise ValueError("give either step or points")
        if (
            self.stop <= self.start
            or not 2 <= (self.stop - self.start) / (self.step or (self.stop - self.start) / 2) <= 10_000
        ):
            raise ValueError("must have 3 to 10,001 points between start and stop")
        return self

    @property
    def thresholds(self) -> tuple[float, ...]:
        if self.step is None:
            return tuple(np.linspace(self.start, self.stop, self.points or 2).tolist())
        return tuple(np.round(np.arange(self.start, self.stop + self.step / 1e6, self.step), 12).tolist())

    @property
    def is_plain(self) -> bool:
        return self.step is not None and (self.start, self.stop) == (0, 1)

    def describe(self) -> str:
        ends = f"from {in_full(self.start)} to {in_full(self.stop)}"
        if self.step is None:
            return f"{self.points} evenly spaced thresholds {ends}, as `np.linspace` gives them"
        return (
            f"the multiples of {in_full(self.step)} {ends}"
            if self.is_plain
            else f"the thresholds {ends} in steps of {in_full(self.step)}"
        )


class ThresholdEntry(DiagnosedEntry, OptionsEntry):
    """Its key names the right one of several `rules`."""


class ThresholdQuestion(ScoresQuestion):
    kind: Literal["threshold"]
    rule: Rule | None = Field(default=None, description="How the threshold is to be chosen.")
    rules: tuple[Rule, ...] = Field(
        default=(), description="In place of `rule`: a list, from which the student declares one."
    )
    on: str | None = Field(default=None, description="The split to choose on. By default, validation.")
    candidates: Literal["any", "scores"] | Grid | Annotated[tuple[float, ...], Field(min_length=2)] = Field(
        default="any",
        description='The thresholds to try: "any", "scores", a list, or a grid such as `{ step = 0.05 }`.',
    )
    over_folds: bool = Field(
        default=False,
        description="Take the rule's criterion in each fold, and average it. Not for a floor or a budget.",
    )
    comparison: Comparison | None = Field(
        default=None, description="Accept only this way of comparing a score with the threshold."
    )
    digits: int | None = Field(
        default=None, ge=1, le=15, description="The fewest significant digits to which the answer may be rounded."
    )

    rubric_schema = ThresholdEntry

    @model_validator(mode="after")
    def _has_a_rule(self) -> "ThresholdQuestion":
        if (self.rule is None) == (not self.rules):
            raise ValueError("give either rule, or rules for the student to choose from")
        if self.rules and (len(self.rules) < 2 or len(self.stated_rules) < len(self.rules)):
            raise ValueError("rules needs two or more rules, each of another name")
        return self

    @property
    def stated_rules(self) -> dict[str, BaseRule]:
        return {rule.name: rule for rule in ([self.rule] if self.rule else self.rules)}

    @cached_property
    def by_name(self) -> dict[str, BaseRule]:
        rules = self.stated_rules
        return {name: MeanOverFolds(rule=rule) for name, rule in rules.items()} if self.over_folds else rules

    @cached_property
    def search_limits(self) -> SearchLimits:
        candidates = self.candidates
        if isinstance(candidates, Grid):
            return SearchLimits(
                candidates.step if candidates.is_plain and candidates.step else candidates.thresholds,
                self.comparison,
                self.digits,
            )
        return SearchLimits(candidates, self.comparison, self.digits)

    @property
    def feature_columns(self) -> Collection[str]:
        return [*self.where, *(name for rule in self.stated_rules.values() for name in rule.amount_columns)]

    def split(self, data: Dataset) -> str:
        return self.on or (WHOLE if WHOLE in data.splits else "validation")

    def check(self, context: QuestionContext[ThresholdEntry]) -> None:
        super().check(context)
        data = self.dataset(context)
        split = self.on or (None if WHOLE in data.splits or data.counts else "validation")
        self.check_binary(data, split, "on")
        is_from_0_to_1 = isinstance(self.candidates, Grid) and self.candidates.is_plain
        self.check_scores(data, split, probabilities=is_from_0_to_1 or data.of_class is not None)
        check_amounts(data, [name for rule in self.stated_rules.values() for name in rule.amount_columns])
        if self.over_folds and any(rule.has_a_limit for rule in self.stated_rules.values()):
            raise ValueError("over_folds needs a rule with no floor or budget, such as max_f1")
        if self.over_folds and (
            data.own_split or data.folds is None or np.isnan(data.folds[data.splits[self.split(data)]]).any()
        ):
            raise ValueError(f'over_folds needs a column "fold" with a number for each of {the_rows(self.split(data))}')
        if data.output == "label":
            raise ValueError('a threshold needs scores, and the data\'s output is "label"')
        if split in data.sealed:
            raise ValueError(f'students cannot choose a threshold on "{split}", whose labels are sealed')

    def check_rubric_entry(self, context: QuestionContext[ThresholdEntry]) -> None:
        rubric_entry = context.rubric_entry
        if self.rules:
            check_options(rubric_entry, self.by_name)
        elif rubric_entry.key is not None:
            raise ValueError("takes no key: the threshold is recomputed from the data")

    @cached_property
    def asked(self) -> Asked:
        options = {name: rule.describe() for name, rule in self.by_name.items()} if self.rules else {}
        return Asked(prompt=self.prompt.strip(), options=options)

    def blanks(self, context: QuestionContext[ThresholdEntry]) -> dict[str, AnswerField]:
        declared = (
            {"rule": AnswerField(values.Options({name: name for name in self.by_name}).one)} if self.rules else {}
        )
        return {**declared, "threshold": AnswerField(values.threshold, ("cutoff", "value", "answer"))}

    def _what_earns_the_marks(self, data: Dataset) -> str:
        digits = f"{self.digits or 3} or more significant digits"
        if isinstance(self.candidates, Grid):
            tries = f"Try {self.candidates.describe()}."
        elif isinstance(self.candidates, tuple):
            tries = f"Try the thresholds {listed(map(in_full, self.candidates))}."
        elif self.candidates == "scores" or data.output != "probability":
            tries = "Try every observed score, as `precision_recall_curve` does, and not a grid."
        else:
            tries = (
                "Try every observed score, or a grid over all of them in steps of 0.01 or less (much less, if the "
                "answer is below 0.01). A coarser grid earns part of the marks at best."
            )
        return (
            f"{tries} Any other threshold that does as well under the rule earns full marks too. Give it in full, or "
            f"to {digits}. "
            "A threshold so low that every row alerts earns nothing, unless it really is the best one."
        )

    def instructions(self, context: QuestionContext[ThresholdEntry]) -> list[str]:
        data = self.dataset(context)
        rows = self.rows_in_words(context, self.split(data))
        if self.rule:
            task = [
                f"Using {'' if WHOLE in data.splits else 'only '}{rows}, give "
                f"{self.by_name[self.rule.name].describe()}."
            ]
        else:
            options = "\n".join(f"- `{name}`: {rule.describe()}" for name, rule in self.by_name.items())
            task = [
                f"Choose one of these rules. Give its name as `rule`, and as `threshold` what it gives on {rows}.",
                options,
            ]
        compare = f"A row alerts when `score {self.comparison or '>='} threshold`"
        compare += "." if self.comparison else " (`>` is accepted too)."
        if any(isinstance(rule, PrecisionFloor) for rule in self.by_name.values()):
            compare += ' If no threshold reaches the floor, write "undefined".'
        return [*task, f"{compare} {self._what_earns_the_marks(data)}"]

    def chooses_on(self, data: Dataset) -> Collection[str]:
        return [self.split(data)]

    def committed_fields(self, context: QuestionContext[ThresholdEntry]) -> Collection[str]:
        return self.blanks(context)

    def mark(
        self, given: Given, context: QuestionContext[ThresholdEntry], scores: StudentScores, earlier: Earlier
    ) -> Outcome:
        data, declared = self.dataset(context), given.get("rule")
        verdicts = (
            {"rule": judge_one(declared, context.rubric_entry.key, self.asked.options, context)} if self.rules else {}
        )
        sweep = scores.sweep(data, self.split(data), self.score)
        if sweep is None:
            verdicts["threshold"] = self.lacking(data, self.split(data), scores)
            return ThresholdOutcome(verdicts, stated=given.get("threshold"))
        if self.score in data.models and data.output == "probability" and len(sweep.values) <= 2:
            message = f'The column "{self.score}" has no more than two values, which leaves no threshold to choose.'
            return ThresholdOutcome(
                verdicts | {"threshold": Verdict("blocked", message=message)}, stated=given.get("threshold")
            )
        names = sorted(self.by_name, key=lambda name: name != declared)
        by_rule = {n: Assessment(given.get("threshold"), self.by_name[n], self.search_limits, sweep) for n in names}
        followed = next((name for name in names if by_rule[name].is_accepted), names[0])
        is_replayed = any(assessment.is_replayed for assessment in by_rule.values())
        marker = ThresholdMarker(self.id, data, self.split(data), self.score, scores)

        def judged(rule: str) -> ThresholdOutcome:
            return marker.mark(Decision(by_rule[rule], "threshold" in given), needs_tracing=not is_replayed)

        outcome = judged(followed)
        if followed != names[0] and not is_replayed:
            # A number that only happens to be good enough for another rule may still come from the declared one.
            own = judged(names[0])
            if declared and own.verdicts["threshold"].allowances:
                outcome, followed = own, declared
            elif own.flags and not outcome.flags:
                outcome.origin, outcome.flags = own.origin, own.flags
        if declared and followed != declared and "threshold" in given:
            message = (
                f"Your threshold is right for {followed}, but that is not the rule that you named. Name the rule that "
                "you used."
            )
            verdicts["rule"] = Verdict("incorrect", verdicts["rule"].expected, message)
        outcome.verdicts = {**verdicts, **outcome.verdicts}
        return outcome

    def _free_answers(self, data: Dataset, earns: Callable[[Assessment], bool]) -> Iterator[FreeAnswer]:
        if data.own_split or data.task != "binary" or (self.score or "score") not in data.scores:
            return
        given_scores, on = StudentScores({}), self.split(data)
        if data.is_own(self.score) or (own := given_scores.sweep(data, on, self.score)) is None:
            return
        held_out = [split for split in data.labels if split not in (on, *FOR_CHOOSING, *data.sealed)]
        for rule in self.by_name.values():
            unanswered = Assessment(None, rule, self.search_limits, own)
            for split in (None, *held_out):
                other = given_scores.sweep(data, split, self.score) if split else None
                tried = held_out_answers(rule, other) if other else () if split else GUESSES
                for value in tried:
                    if earns(assessment := unanswered.with_value(value)):
                        yield FreeAnswer(split, value, assessment.is_replayed)

    def reasons_to_redraw(self, data: Dataset) -> Iterator[FreeAnswer]:
        if self.data != data.name:
            return iter(())
        return self._free_answers(view_of(data, self.where, self.positive), lambda assessment: assessment.is_listed)

    @property
    def redraw_settings(self) -> object:
        keys = {"rule", "rules", "on", "candidates", "over_folds", "comparison", "digits", "score", "where", "positive"}
        # A rule's name is its default, and would be left out.
        return [list(self.stated_rules), self.model_dump(mode="json", include=keys, exclude_defaults=True)]

    def free_answers(self, context: QuestionContext[ThresholdEntry]) -> Iterator[FreeAnswer]:
        return self._free_answers(self.dataset(context), lambda assessment: assessment.is_accepted)

    def solve(self, context: QuestionContext[ThresholdEntry], student: ModelStudent) -> Any:
        from grader.tasks.binary import by_scikit_learn  # Only `verify` pays for loading scikit-learn.

        if (sample := self.sample_for(context, student, self.split(self.dataset(context)))) is None:
            return {}
        scores = sample.predicted
        is_strict = self.comparison == ">"
        # With >, only a threshold below every score alerts on every row.
        tried = np.concatenate([[scores.min() - 1] if is_strict else [], np.unique(scores), [scores.max() + 1]])
        if not isinstance(self.candidates, str):
            tried = np.array(self.candidates.thresholds if isinstance(self.candidates, Grid) else self.candidates)
        name = self.rule.name if self.rule else one_key(context.rubric_entry)
        threshold = by_scikit_learn.best_threshold(
            self.stated_rules[name], sample, tried, strict=is_strict, over_folds=self.over_folds
        )
        return {"rule": name, "threshold": threshold} if self.rules else {"threshold": threshold}

    def keyed_content(self, rubric_entry: ThresholdEntry) -> object:
        return (self.prompt, rubric_entry.key) if self.rules else None
