"""`threshold`: the student chooses a cut-off by a stated rule, and the rule is replayed on validation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, model_validator

from grader.metrics.rules import BaseRule, PrecisionFloor, Rule
from grader.metrics.sweep import Sweep
from grader.model.data import WHOLE, Dataset
from grader.model.figures import Chart
from grader.model.report import Origin
from grader.model.schema import Schema
from grader.model.text import in_full, listed, show
from grader.questions import charts
from grader.questions.base import Given, Outcome, ScoresQuestion, Setting, Verdict, Work, rows_of, stored
from grader.questions.choice import check_options, judge_one
from grader.questions.marking import Marking
from grader.questions.tracing import Trace, source_of
from grader.reading import values
from grader.reading.answers import Blank
from grader.replay.replay import Comparison, Fairness, Reading, Replay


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
        return self.is_answered and self.replay.is_fair

    @property
    def best(self) -> list[Reading]:
        """The readings of the right threshold."""
        return [Reading((self.replay.optimum or Reading(math.inf)).threshold, strict) for strict in self.replay.ways]

    def readings(self, sweep: Sweep, alerts: int | None) -> Iterator[Reading]:
        """Give the readings of the student's threshold, for a report on `sweep` that shows this many alerts."""
        yield from self.replay.readings()
        if self.trace:
            yield from (Reading(hit.threshold, strict) for hit in self.trace.found for strict in self.replay.ways)
        if alerts is not None:
            yield from self.replay.unrounded(sweep, alerts)


class ThresholdQuestion(ScoresQuestion):
    kind: Literal["threshold"]
    rule: Rule | None = None
    rules: tuple[Rule, ...] = Field(default=(), description="In place of `rule`: the student declares one of these.")
    on: str | None = Field(default=None, description="The split to choose on. By default, validation.")
    candidates: Literal["any", "scores"] | Grid = "any"
    comparison: Comparison | None = None
    digits: int | None = Field(default=None, ge=1, le=15, description="The fewest significant digits of a rounding.")

    rubric_keys = frozenset({"mistakes", "key", "feedback"})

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
    def fairness(self) -> Fairness:
        candidates = self.candidates.step if isinstance(self.candidates, Grid) else self.candidates
        return Fairness(candidates, self.comparison, self.digits)

    def split(self, data: Dataset) -> str:
        return self.on or (WHOLE if WHOLE in data.splits else "validation")

    def check(self, setting: Setting) -> None:
        super().check(setting)
        data = self.dataset(setting)
        split = self.on or (None if WHOLE in data.splits or data.counts else "validation")
        self.check_split(data, split, "on")
        self.check_scores(data, split, probabilities=isinstance(self.candidates, Grid))
        if data.output == "label":
            raise ValueError('a threshold needs scores, and the data\'s output is "label"')
        if split in data.sealed:
            raise ValueError(f'students cannot choose a threshold on "{split}", whose labels are sealed')

    def check_marking(self, marking: Marking, setting: Setting) -> None:
        if self.rules:
            check_options(marking, self.by_name)
        elif marking.key is not None:
            raise ValueError("takes no key: the threshold is recomputed from the data")

    def blanks(self, setting: Setting) -> dict[str, Blank]:
        declared = {"rule": Blank(values.Options({name: name for name in self.by_name}).one)} if self.rules else {}
        return {**declared, "threshold": Blank(values.threshold, ("cutoff", "value", "answer"))}

    def instructions(self, setting: Setting) -> list[str]:
        data = self.dataset(setting)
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

    def mark(self, given: Given, setting: Setting, work: Work) -> Outcome:
        data = self.dataset(setting)
        verdicts = {"rule": judge_one(given.get("rule"), setting.marking.key, setting)} if self.rules else {}
        sweep = work.sweep(data, self.split(data), self.score)
        if sweep is None:
            work.earlier["unchecked threshold", self.id] = given.get("threshold")
            return Outcome({**verdicts, "threshold": self.lacking(data, self.split(data), work)})
        rules = [self.by_name[given["rule"]]] if "rule" in given else self.by_name.values()
        # With no rule declared, the missing name costs its own field, and the threshold may follow any of them.
        replays = [Replay(given.get("threshold"), rule, self.fairness, sweep) for rule in rules]
        replay = next((replay for replay in replays if replay.is_fair), replays[0])
        decision = work.earlier["decision", self.id] = Decision(replay, "threshold" in given)
        outcome = self._judge(decision, data, work)
        outcome.verdicts = {**verdicts, **outcome.verdicts}
        if work.with_figures:
            outcome.charts = self._charts(decision, data)
            work.earlier["drawn", sweep] = True
        return outcome

    def _judge(self, decision: Decision, data: Dataset, work: Work) -> Outcome:
        replay, on = decision.replay, self.split(data)
        where = "" if on == WHOLE else f" on {on}"
        verdict = Verdict(
            "incorrect", stored(replay.optimum.threshold if replay.optimum else None), working=_working(replay, where)
        )
        outcome = Outcome({"threshold": verdict})
        if decision.is_right:
            verdict.status, verdict.message = "correct", _remark(replay)
            outcome.origin = Origin(source=source_of(on))
        elif decision.is_answered and replay.value is None:
            verdict.message = f"There is such a threshold{where}. Look for {replay.rule.describe()}."
        elif replay.value is not None:
            others = {name: s for name in data.labels if name != on and (s := work.sweep(data, name, self.score))}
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

    def result(reading: Reading) -> str:
        cut = replay.sweep.cut(reading.threshold, strict=reading.strict)
        return (
            f"{replay.rule.label} {show(replay.rule.criterion(replay.sweep).item(cut))} with "
            f"{replay.sweep.alerts[cut]:,} alerts"
        )

    best = f"The optimum{where} is {replay.optimum}: {result(replay.optimum)}."
    if replay.value is None or replay.is_fair:
        return best
    return f"{best} Yours gives {result(Reading(replay.value, replay.ways[0]))}."


def _remark(replay: Replay) -> str:
    if replay.value == math.inf:
        return "Infinity alerts on nothing; roc_curve puts it first among its thresholds."
    if replay.value is not None and replay.value > replay.sweep.values[-1] and not replay.is_fair:
        return "It is above every score, so nothing alerts."
    return ""
