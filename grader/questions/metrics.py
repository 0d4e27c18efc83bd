"""`metrics`: counts and metrics of one split at one threshold, all recomputed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import Field, field_validator

from grader.metrics.counts import CELLS, Counts
from grader.metrics.definitions import METRICS, Case
from grader.metrics.reliability import reliability
from grader.metrics.rules import Positive, PrecisionFloor, RecallFloor
from grader.metrics.sweep import Sweep
from grader.mistakes.diagnosis import is_right
from grader.mistakes.mistake import Slip
from grader.model.data import Dataset
from grader.model.figures import Matrix
from grader.model.schema import Schema
from grader.model.text import fold, listed, suggestion
from grader.questions import charts
from grader.questions.base import Given, Outcome, ScoresQuestion, Setting, Verdict, Work, rows_of, stored, unmarkable
from grader.questions.carrying import OwnCounts, own_counts
from grader.questions.telling import tell, unexplained
from grader.questions.threshold import Decision, ThresholdQuestion
from grader.reading import values
from grader.reading.answers import Blank
from grader.replay.replay import Comparison, Reading, strictness

POSITIVE_CLASS, OWN = "positive_class", "own"


class Costs(Schema):
    miss: Positive
    false_alarm: Positive


class MetricsQuestion(ScoresQuestion):
    kind: Literal["metrics"]
    ask: tuple[str, ...] = Field(min_length=1, json_schema_extra={"items": {"enum": [*METRICS, POSITIVE_CLASS]}})
    split: str | None = None
    threshold: float | str | None = Field(default=None, description='A number, a threshold question\'s id, or "own".')
    comparison: Comparison | None = None
    beta: Positive | None = None
    costs: Costs | None = None

    rubric_keys = frozenset({"tolerance", "mistakes"})

    @field_validator("ask")
    @classmethod
    def _known_metrics(cls, ask: tuple[str, ...]) -> tuple[str, ...]:
        for name in ask:
            if name not in METRICS and name != POSITIVE_CLASS:
                raise ValueError(f'has "{name}", which is not a metric. {suggestion(name, [*METRICS, POSITIVE_CLASS])}')
            if ask.count(name) > 1:
                raise ValueError(f'has "{name}" twice')
        return ask

    @cached_property
    def metrics(self) -> list[str]:
        return [name for name in self.ask if name in METRICS]

    @cached_property
    def needs(self) -> set[str]:
        return {METRICS[name].needs for name in self.metrics}

    def source(self, setting: Setting) -> ThresholdQuestion | None:
        """Give the question whose threshold this one uses."""
        question = setting.questions.get(self.threshold) if isinstance(self.threshold, str) else None
        return question if isinstance(question, ThresholdQuestion) else None

    def check(self, setting: Setting) -> None:
        super().check(setting)
        data, source = self.dataset(setting), self.source(setting)
        self.check_split(data, self.split)
        if (
            self.needs & {"ranking", "probabilities"}
            or self.threshold is not None
            or ("decisions" in self.needs and not data.counts)
        ):
            self.check_scores(data, self.split, probabilities="probabilities" in self.needs)
        if "decisions" in self.needs and self.threshold is None and not data.counts and data.output != "label":
            raise ValueError('threshold is missing; give a number, a threshold question\'s id, or "own"')
        if isinstance(self.threshold, str) and self.threshold != OWN:
            if source is None:
                known = [
                    name for name, question in setting.questions.items() if isinstance(question, ThresholdQuestion)
                ]
                raise ValueError(
                    f'there is no threshold question "{self.threshold}". {suggestion(self.threshold, [*known, OWN])}'
                )
            if (source.data, source.score) != (self.data, self.score):
                raise ValueError(f'the threshold "{source.id}" is chosen on other data or other scores')
            if self.comparison not in (None, source.comparison):
                raise ValueError(f'set comparison on the threshold question "{source.id}", which this one follows')
        for name, key, value in (
            ("fbeta", "beta = 2", self.beta),
            ("cost", "costs = { miss = 4, false_alarm = 1 }", self.costs),
        ):
            if name in self.ask and value is None:
                raise ValueError(f"{name} needs its setting, such as {key}")

    def blanks(self, setting: Setting) -> dict[str, Blank]:
        blanks = {"threshold": Blank(values.threshold, ("cutoff",))} if self.threshold == OWN else {}
        for name in self.ask:
            metric = METRICS.get(name)
            aliases = (metric.aliases.split() if metric else ["poslabel"]) + (
                [f"f{self.beta:g}"] if name == "fbeta" else []
            )
            blanks[name] = Blank(
                values.word if not metric else values.count if metric.is_count else values.number, tuple(aliases)
            )
        return blanks

    def weights(self, setting: Setting) -> dict[str, float]:
        # Any threshold of the student's own will do, so stating one earns nothing by itself.
        return {name: float(name != "threshold") for name in self.blanks(setting)}

    def instructions(self, setting: Setting) -> list[str]:
        data, source = self.dataset(setting), self.source(setting)
        compare = (source or self).comparison or ">="
        text = f"Give {listed(f'`{name}`' for name in self.ask)} for {rows_of(data, self.split)}"
        text += f" (scores in `{self.score}`)" if self.score else ""
        if isinstance(self.threshold, float):
            text += f", alerting when `score {compare} {self.threshold:g}`"
        elif source:
            text += f", alerting when `score {compare}` your threshold from `{source.id}`"
        elif self.threshold == OWN:
            text += f", alerting when `score {compare}` a `threshold` of your own choice, which you also give"
        text += f". F-beta has beta = {self.beta:g}" if "fbeta" in self.ask else ""
        if self.costs and "cost" in self.ask:
            text += f". `cost` is the total, at {self.costs.miss:g} a miss and {self.costs.false_alarm:g} a false alarm"
        if "baseline_brier" in self.ask:
            text += (
                ". The Brier baseline gives every row the prevalence of "
                f"{'train' if 'train' in data.splits else 'these rows'}"
            )
        return [
            text
            + (". The accuracy baseline always picks the larger class." if "baseline_accuracy" in self.ask else ".")
        ]

    def mark(self, given: Given, setting: Setting, work: Work) -> Outcome:
        return _Marker(self, given, setting, work, self.dataset(setting)).mark()


@dataclass
class _Marker:
    question: MetricsQuestion
    given: Given
    setting: Setting
    work: Work
    data: Dataset

    def __post_init__(self) -> None:
        question = self.question
        self.split = self.data.split(question.split)
        self.decision: Decision | None = self.work.earlier.get(("decision", question.threshold))
        self.sweep = self.sweep_of(self.split)
        self.names = [
            name for name in question.metrics if self.sweep or self.data.counts or METRICS[name].needs == "labels"
        ]
        self.numbers = {name: self.given[name] for name in self.names if name in self.given}
        self.follows_wrong_threshold = False

    def sweep_of(self, split: str) -> Sweep | None:
        needs_scores = self.question.needs - {"labels"} and not self.data.counts
        return self.work.sweep(self.data, split, self.question.score) if needs_scores else None

    def case(self, split: str, reading: Reading) -> Case:
        question, data, sweep = self.question, self.data, self.sweep_of(split)
        if data.counts:
            counts = Counts(*data.counts)
        elif sweep:
            counts = sweep.at(reading.threshold, strict=reading.strict)
        else:
            positives = int(data.labels[split].sum())
            counts = Counts(0, 0, positives, len(data.labels[split]) - positives)
        miss, false_alarm = (question.costs.miss, question.costs.false_alarm) if question.costs else (1, 1)
        return Case(counts, sweep, None if data.counts else data.prior(split), question.beta or 1, miss, false_alarm)

    def readings(self) -> Iterable[Reading]:
        decision, threshold = self.decision, self.question.threshold
        if decision is None or self.sweep is None:
            stated = (
                self.given.get("threshold") if threshold == OWN else threshold if isinstance(threshold, float) else 0.5
            )
            return [
                Reading(math.inf if stated is None else stated, way) for way in strictness(self.question.comparison)
            ]
        if decision.is_right:
            return decision.readings()
        value = decision.replay.value
        if value is not None and any(
            0 < self.sweep.cut(value, strict=way) < len(self.sweep.values) for way in decision.replay.ways
        ):
            self.follows_wrong_threshold = True
            return decision.readings()
        # Alerting on every row or on none takes no work, so such a threshold carries nothing.
        best = decision.replay.optimum or Reading(math.inf)
        return [Reading(best.threshold, way) for way in decision.replay.ways]

    def agreeing(self, case: Case) -> set[str]:
        tolerance = self.setting.tolerance
        return {
            name
            for name, number in self.numbers.items()
            if any(is_right(name, number, true, tolerance) for true in case.conventions(name))
        }

    def best_reading(self) -> tuple[Reading, Case, set[str]]:
        """Judge under the one reading of the threshold that fits the answer best."""
        tried: dict[Counts, tuple[Reading, Case, set[str]]] = {}
        for reading in self.readings():
            case = self.case(self.split, reading)
            if case.counts not in tried:
                tried[case.counts] = reading, case, self.agreeing(case)
                if len(tried[case.counts][2]) == len(self.numbers):
                    break
        return max(tried.values(), key=lambda attempt: len(attempt[2]))

    def mark(self) -> Outcome:
        question, data = self.question, self.data
        outcome = Outcome({})
        if data.counts or self.split in data.labels:
            self.judge(outcome)
        if question.threshold == OWN:
            self.require_own_threshold(outcome.verdicts)
        for name in question.metrics:
            if name not in outcome.verdicts:
                outcome.verdicts[name] = (
                    unmarkable(None, sealed=True)
                    if METRICS[name].needs == "labels"
                    else question.lacking(data, self.split, self.work)
                )
            if self.split in data.sealed:
                outcome.verdicts[name].secret = "sealed"
        if POSITIVE_CLASS in question.ask:
            outcome.verdicts[POSITIVE_CLASS] = _judge_positive_class(self.given.get(POSITIVE_CLASS, ""), data)
        return outcome

    def require_own_threshold(self, verdicts: dict[str, Verdict]) -> None:
        is_stated = self.given.get("threshold") is not None
        for name in self.question.metrics:
            if not is_stated and METRICS[name].needs == "decisions":
                verdicts[name] = Verdict("blocked", message="This needs the threshold that you used.")
        verdicts["threshold"] = Verdict("correct") if is_stated else Verdict("incorrect", message="Give a number.")

    def judge(self, outcome: Outcome) -> None:
        reading, case, right = self.best_reading()
        verdicts = outcome.verdicts
        for name in self.names:
            verdict = verdicts[name] = Verdict("correct", stored(case.value(name)))
            if name not in right:
                verdict.status, verdict.working = "incorrect", case.working(name)
                verdict.message = unexplained(METRICS[name].formula)
            elif self.follows_wrong_threshold and METRICS[name].needs == "decisions":
                verdict.status = "carried"
        if wrong := {name: case.value(name) for name in self.numbers if name not in right}:
            threshold = reading.threshold if self.question.threshold is not None else None
            slip = Slip(self.numbers, wrong, case, threshold, lambda: self.other_splits(reading))
            tell(verdicts, slip, self.setting.tolerance, self.data.words)
            self.carry(verdicts, case, wrong)
        if self.sweep and self.question.threshold is not None:
            self.remark(verdicts, reading, case)
        if self.work.with_figures:
            self.draw(outcome, reading, case)

    def other_splits(self, reading: Reading) -> dict[str, Case]:
        others = [name for name in self.data.labels if name != self.split and name not in self.data.sealed]
        return {name: self.case(name, reading) for name in others if self.sweep_of(name) or not self.sweep}

    def carry(self, verdicts: dict[str, Verdict], case: Case, wrong: Iterable[str]) -> None:
        question = self.question
        place = (
            "counts",
            question.data,
            question.split,
            question.score,
            question.threshold,
            self.given.get("threshold"),
        )
        if any(cell in self.numbers for cell in CELLS):
            self.work.earlier[place] = own_counts(self.numbers, case.counts, verdicts)
        own: OwnCounts | None = self.work.earlier.get(place)
        for name in self.agreeing(case.recounted(own.counts)).intersection(wrong).difference(CELLS) if own else ():
            if own and own.carries:
                verdicts[name] = Verdict(
                    "carried", verdicts[name].expected, "Follows from your counts.", verdicts[name].working
                )
            elif not verdicts[name].diagnoses:
                verdicts[name].message = "This follows from your counts, but those do not fit the data. Fix them first."

    def remark(self, verdicts: dict[str, Verdict], reading: Reading, case: Case) -> None:
        """Say how the threshold was read, and what a student might otherwise take for a fault."""
        decided = [verdicts[name] for name in self.names if METRICS[name].needs == "decisions"]
        if not decided:
            return
        first, decision = decided[0], self.decision
        first.working = f"{first.working} Judged with {reading}.".strip()
        if decision and not decision.is_right and not self.follows_wrong_threshold:
            for verdict in decided:
                if verdict.status == "incorrect" and not verdict.diagnoses:
                    verdict.message = (
                        f"Your threshold in {self.question.threshold} is missing, or alerts on every row or none, so "
                        "this was judged at the right one."
                    )
        elif not case.counts.alerts and first.status != "incorrect":
            first.message = "The threshold is above every score, so nothing alerts."
        elif self.follows_wrong_threshold and first.status == "carried" and not first.message:
            first.message = "Follows from your own threshold, so that mistake costs only once."
        rule = (
            decision.replay.rule if decision and decision.is_right and decision.replay.sweep is not self.sweep else None
        )
        if isinstance(rule, RecallFloor | PrecisionFloor) and rule.label in verdicts:
            verdict, value = verdicts[rule.label], case.value(rule.label)
            if verdict.status == "correct" and value is not None and value < rule.at_least:
                verdict.message = (
                    f"Below the floor of {rule.at_least:g}, and that is no fault of yours: a threshold that only just "
                    "meets a floor on one sample misses it on another about half the time. Do not tune it again."
                )

    def draw(self, outcome: Outcome, reading: Reading, case: Case) -> None:
        question, sweep, sealed = self.question, self.sweep, self.split in self.data.sealed
        if set(CELLS) <= set(self.names):
            outcome.matrix = Matrix(given=tuple(self.numbers.get(cell) for cell in CELLS), right=tuple(case.counts))
        if sweep and sweep.rows >= 10 and self.data.output != "label":
            if "ranking" in question.needs or (question.threshold is not None and "decisions" in question.needs):
                cut = None if question.threshold is None else sweep.cut(reading.threshold, strict=reading.strict)
                outcome.charts += charts.curves(sweep, cut, self.split, sealed=sealed)
            if "probabilities" in question.needs:
                outcome.charts += (charts.reliability_diagram(reliability(sweep, 10), self.split, sealed=sealed),)


def _judge_positive_class(answer: str, data: Dataset) -> Verdict:
    words = data.words

    def names(label: str, word: str) -> set[str]:
        return {
            fold(form)
            for form in (
                label,
                word,
                f"{word} {words.rows}",
                f"{word} ({label})",
                f"{label} ({word})",
                f"class {label}",
            )
        }

    if fold(answer) in names(data.classes[1], words.positive):
        return Verdict("correct", words.positive)
    if fold(answer) in names(data.classes[0], words.negative):
        hint = "The positive class is the event that an alert is about."
        return Verdict("incorrect", words.positive, hint, diagnoses=("wrong-positive-class",))
    return Verdict("incorrect", words.positive, "Give just the name or the label of one of the two classes.")
