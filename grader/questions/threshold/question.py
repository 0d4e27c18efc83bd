"""`threshold`: the student chooses a cut-off by a stated rule, and the rule is replayed on validation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from grader.questions import charts
from grader.questions.base import (
    Earlier,
    FreeAnswer,
    Given,
    Outcome,
    QuestionContext,
    ScoresQuestion,
    Verdict,
    rows_of,
    to_json_value,
)
from grader.questions.choice import check_options, judge_one, one_key
from grader.questions.rubric_entry import DiagnosedEntry, OptionsEntry
from grader.questions.scores import StudentScores
from grader.questions.second_opinion import ModelStudent
from grader.questions.threshold.tracing import Trace, source_of
from grader.reading import values
from grader.reading.answers import AnswerField
from grader.records.data import FOR_CHOOSING, WHOLE, Dataset
from grader.records.figures import Chart
from grader.records.report import Origin
from grader.records.schema import Schema
from grader.records.text import in_full, listed, show
from grader.tasks.binary.replay.overlap import guesses_that_pass, held_out_answers_that_pass
from grader.tasks.binary.replay.replay import AppliedThreshold, Comparison, Replay, SearchLimits
from grader.tasks.binary.rules import BaseRule, PrecisionFloor, Rule
from grader.tasks.binary.sweep import Sweep


class Grid(Schema):
    step: float = Field(ge=0.0001, le=0.5)


@dataclass
class Decision:
    """What a threshold question hands to the questions that depend on it."""

    replay: Replay
    is_answered: bool
    trace: Trace | None = None

    @property
    def is_right(self) -> bool:
        return self.is_answered and self.replay.is_accepted

    @property
    def best(self) -> list[AppliedThreshold]:
        """The readings of the right threshold."""
        return [
            AppliedThreshold((self.replay.optimum or AppliedThreshold(math.inf)).threshold, strict)
            for strict in self.replay.ways
        ]

    def readings(self, sweep: Sweep, alerts: int | None) -> Iterator[AppliedThreshold]:
        """Give the readings of the student's threshold, for a report on `sweep` that shows this many alerts."""
        yield from self.replay.readings()
        if self.trace:
            yield from (
                AppliedThreshold(hit.threshold, strict) for hit in self.trace.found for strict in self.replay.ways
            )
        if alerts is not None:
            yield from self.replay.unrounded(sweep, alerts)


@dataclass(slots=True)
class ThresholdOutcome(Outcome):
    decision: Decision | None = None
    """`None` if the threshold's own split lacks predictions, so that it could not be checked."""
    stated: float | None = None


class ThresholdEntry(DiagnosedEntry, OptionsEntry):
    """Its key names the right one of several `rules`."""


class ThresholdQuestion(ScoresQuestion):
    kind: Literal["threshold"]
    rule: Rule | None = None
    rules: tuple[Rule, ...] = Field(default=(), description="In place of `rule`: the student declares one of these.")
    on: str | None = Field(default=None, description="The split to choose on. By default, validation.")
    candidates: Literal["any", "scores"] | Grid = "any"
    comparison: Comparison | None = None
    digits: int | None = Field(default=None, ge=1, le=15, description="The fewest significant digits of a rounding.")

    rubric_schema = ThresholdEntry

    @model_validator(mode="after")
    def _has_a_rule(self) -> "ThresholdQuestion":
        if (self.rule is None) == (not self.rules):
            raise ValueError("give either rule, or rules for the student to choose from")
        if self.rules and (len(self.rules) < 2 or len(self.by_name) < len(self.rules)):
            raise ValueError("rules needs two or more rules, each of another name")
        return self

    @property
    def by_name(self) -> dict[str, BaseRule]:
        return {rule.name: rule for rule in ([self.rule] if self.rule else self.rules)}

    @property
    def search_limits(self) -> SearchLimits:
        candidates = self.candidates.step if isinstance(self.candidates, Grid) else self.candidates
        return SearchLimits(candidates, self.comparison, self.digits)

    def split(self, data: Dataset) -> str:
        return self.on or (WHOLE if WHOLE in data.splits else "validation")

    def check(self, context: QuestionContext[ThresholdEntry]) -> None:
        super().check(context)
        data = self.dataset(context)
        split = self.on or (None if WHOLE in data.splits or data.counts else "validation")
        self.check_split(data, split, "on")
        self.check_scores(data, split, probabilities=isinstance(self.candidates, Grid))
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

    def blanks(self, context: QuestionContext[ThresholdEntry]) -> dict[str, AnswerField]:
        declared = (
            {"rule": AnswerField(values.Options({name: name for name in self.by_name}).one)} if self.rules else {}
        )
        return {**declared, "threshold": AnswerField(values.threshold, ("cutoff", "value", "answer"))}

    def instructions(self, context: QuestionContext[ThresholdEntry]) -> list[str]:
        data = self.dataset(context)
        rows = rows_of(data, None if self.split(data) == WHOLE else self.split(data))
        if self.rule:
            task = [f"Using only {rows}, give {self.rule.describe()}."]
        else:
            options = "\n".join(f"- `{name}`: {rule.describe()}" for name, rule in self.by_name.items())
            task = [f"Give as `rule` one of these, and as `threshold` what your rule gives on {rows}.", options]
        tries = "Try the observed scores, or a grid from 0 of step 0.01, 0.005 or 0.001."
        if isinstance(self.candidates, Grid):
            tries = f"Try the multiples of {in_full(self.candidates.step)} from 0 to 1, and no other thresholds."
        elif self.candidates == "scores" or data.output != "probability":
            tries = "Try every observed score, as `precision_recall_curve` does, and not a grid."
        compare = f"A row alerts when `score {self.comparison or '>='} threshold`"
        compare += "." if self.comparison else " (`>` is accepted too)."
        digits = f"{self.digits} or more significant digits" if self.digits else "two or more decimals"
        rounding = (
            f"Give the threshold in full, or to {digits}. "
            "A grid point or a rounding that alerts on every row counts only if the exact answer does too."
        )
        unreachable = any(isinstance(rule, PrecisionFloor) for rule in self.by_name.values())
        return [
            *task,
            f"{tries} {compare} {rounding}"
            + (' If no threshold reaches the floor, write "undefined".' if unreachable else ""),
        ]

    def mark(
        self, given: Given, context: QuestionContext[ThresholdEntry], scores: StudentScores, earlier: Earlier
    ) -> Outcome:
        data = self.dataset(context)
        verdicts = {"rule": judge_one(given.get("rule"), context.rubric_entry.key, context)} if self.rules else {}
        sweep = scores.sweep(data, self.split(data), self.score)
        if sweep is None:
            verdicts["threshold"] = self.lacking(data, self.split(data), scores)
            return ThresholdOutcome(verdicts, stated=given.get("threshold"))
        rules = [self.by_name[given["rule"]]] if "rule" in given else self.by_name.values()
        # With no rule declared, the missing name costs its own field, and the threshold may follow any of them.
        replays = [Replay(given.get("threshold"), rule, self.search_limits, sweep) for rule in rules]
        replay = next((replay for replay in replays if replay.is_accepted), replays[0])
        decision = Decision(replay, "threshold" in given)
        outcome = self._judge(decision, data, scores)
        outcome.verdicts = {**verdicts, **outcome.verdicts}
        if scores.with_figures:
            outcome.charts = self._charts(decision, data)
        return outcome

    def _judge(self, decision: Decision, data: Dataset, scores: StudentScores) -> ThresholdOutcome:
        replay, on = decision.replay, self.split(data)
        where = "" if on == WHOLE else f" on {on}"
        verdict = Verdict(
            "incorrect",
            to_json_value(replay.optimum.threshold if replay.optimum else None),
            working=_working(replay, where),
        )
        outcome = ThresholdOutcome({"threshold": verdict}, decision=decision)
        if decision.is_right:
            verdict.status, verdict.message = "correct", _remark(replay)
            outcome.origin = Origin(source=source_of(on))
        elif decision.is_answered and replay.value is None:
            verdict.message = f"There is such a threshold{where}. Look for {replay.rule.describe()}."
        elif replay.value is not None:
            others = {name: s for name in data.labels if name != on and (s := scores.sweep(data, name, self.score))}
            trace = decision.trace = Trace(replay, replay.value, data, on, others)
            verdict.message = f"This is not what the rule gives{where}. {_remark(replay)} {trace.hint()}".replace(
                "  ", " "
            )
            verdict.diagnoses = tuple(trace.fits(trace.open_match))
            verdict.working += trace.flattery()
            outcome.origin, outcome.flags = trace.origin(), trace.flags(self.id)
            if trace.match and not trace.is_strong:
                outcome.note = f"Fits {listed(trace.fits(trace.match).values())}. That is too weak to be evidence."
        return outcome

    def free_answers(self, data: Dataset) -> Iterator[FreeAnswer]:
        if self.data != data.name or (self.score or "score") not in data.scores:
            return
        given_scores, on = StudentScores({}), self.split(data)
        if (own := given_scores.sweep(data, on, self.score)) is None:
            return
        held_out = [split for split in data.labels if split not in (on, *FOR_CHOOSING, *data.sealed)]
        for rule in self.by_name.values():
            yield from (FreeAnswer(None, guess) for guess in guesses_that_pass(rule, self.search_limits, own))
            for split in held_out:
                if other := given_scores.sweep(data, split, self.score):
                    tuned = held_out_answers_that_pass(rule, self.search_limits, own, other)
                    yield from (FreeAnswer(split, value) for value in tuned)

    def solve(self, context: QuestionContext[ThresholdEntry], student: ModelStudent) -> Any:
        from grader.tasks.binary import by_scikit_learn  # Only `verify` pays for loading scikit-learn.

        labels, scores = student.labels_and_scores(self.data, self.split(self.dataset(context)), self.score)
        if labels is None or np.isnan(scores).any():
            return {}
        is_strict = self.comparison == ">"
        # With >, only a threshold below every score alerts on every row.
        tried = np.concatenate([[scores.min() - 1] if is_strict else [], np.unique(scores), [scores.max() + 1]])
        if isinstance(self.candidates, Grid):
            tried = np.round(np.arange(0, 1 + 1e-9, self.candidates.step), 12)
        name = self.rule.name if self.rule else one_key(context.rubric_entry)
        threshold = by_scikit_learn.best_threshold(self.by_name[name], labels, scores, tried, is_strict)
        return {"rule": name, "threshold": threshold} if self.rules else {"threshold": threshold}

    def keyed_content(self, rubric_entry: ThresholdEntry) -> object:
        return (self.prompt, rubric_entry.key) if self.rules else None

    def _charts(self, decision: Decision, data: Dataset) -> tuple[Chart, ...]:
        replay, trace, on = decision.replay, decision.trace, self.split(data)
        cut = None if replay.value is None else replay.sweep.cut(replay.value, strict=replay.ways[0])
        drawn = charts.curves(replay.sweep, cut, on, sealed=False)
        if trace and trace.match and trace.is_strong and replay.accepted:
            sweeps = {on: replay.sweep, trace.match.split: trace.held_out[trace.match.split]}
            return (*drawn, charts.criterion_chart(replay.rule, sweeps, trace.value, replay.accepted))
        return drawn


def _working(replay: Replay, where: str) -> str:
    if replay.optimum is None:
        return f"No threshold meets the rule{where}."

    def result(reading: AppliedThreshold) -> str:
        cut = replay.sweep.cut(reading.threshold, strict=reading.strict)
        return (
            f"{replay.rule.label} {show(replay.rule.criterion(replay.sweep).item(cut))} with "
            f"{replay.sweep.alerts[cut]:,} alerts"
        )

    best = f"The optimum{where} is {replay.optimum}: {result(replay.optimum)}."
    if replay.value is None or replay.is_accepted:
        return best
    return f"{best} Yours gives {result(AppliedThreshold(replay.value, replay.ways[0]))}."


def _remark(replay: Replay) -> str:
    if replay.value == math.inf:
        return "Infinity alerts on nothing; roc_curve puts it first among its thresholds."
    if replay.value is not None and replay.value > replay.sweep.values[-1] and not replay.is_accepted:
        return "It is above every score, so nothing alerts."
    return ""
