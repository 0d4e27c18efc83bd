"""Marks one answer to a `metrics` question: picks the reading of its threshold, diagnoses, and carries."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from grader.metrics.counts import CELLS, Counts
from grader.metrics.definitions import METRICS, Case
from grader.metrics.reliability import reliability
from grader.metrics.rules import PrecisionFloor, RecallFloor
from grader.metrics.sweep import Sweep
from grader.mistakes.diagnosis import is_right
from grader.mistakes.mistake import Slip
from grader.model.data import Dataset
from grader.model.figures import Matrix
from grader.model.text import fold, show
from grader.questions import charts
from grader.questions.base import Given, Outcome, Setting, Verdict, Work, stored, unmarkable
from grader.questions.carrying import OwnCounts, own_counts
from grader.questions.telling import tell, unexplained
from grader.questions.threshold import Decision
from grader.replay.replay import Reading, strictness

if TYPE_CHECKING:
    from grader.questions.metrics import MetricsQuestion

POSITIVE_CLASS, OWN = "positive_class", "own"


@dataclass
class MetricsMarker:
    question: "MetricsQuestion"
    given: Given
    setting: Setting
    work: Work
    data: Dataset

    def __post_init__(self) -> None:
        question = self.question
        self.split = self.data.split(question.split)
        self.decision: Decision | None = self.work.earlier.get(("decision", question.threshold))
        self.sweep = self.sweep_of(self.split)
        self.own_file = None if question.score else self.data.predictions
        self.names = [
            name for name in question.metrics if self.sweep or self.data.counts or METRICS[name].needs == "labels"
        ]
        # The threshold's own split may lack predictions. What the student stated can still be applied to this one.
        self.is_unchecked = question.source(self.setting) is not None and self.decision is None
        self.unchecked: float | None = self.work.earlier.get(("unchecked threshold", question.threshold))
        if self.is_unchecked and not self.can_apply(self.unchecked):
            self.names = [name for name in self.names if METRICS[name].needs != "decisions"]
        self.numbers = {name: self.given[name] for name in self.names if name in self.given}

    def can_apply(self, threshold: float | None) -> bool:
        """Tell whether a threshold takes work to apply here, as alerting on every row or on none does not."""
        sweep = self.sweep
        return sweep is not None and threshold is not None and 0 < sweep.cut(threshold) < len(sweep.values)

    @cached_property
    def may_carry(self) -> bool:
        """Whether the threshold is wrong but still took work to apply. Alerting on every row or on none does not."""
        decision, sweep = self.decision, self.sweep
        if decision is None or sweep is None or decision.is_right or (value := decision.replay.value) is None:
            return False
        return any(0 < sweep.cut(value, strict=way) < len(sweep.values) for way in decision.replay.ways)

    def follows_wrong_threshold(self, reading: Reading) -> bool:
        return self.is_unchecked or bool(self.decision and self.may_carry and reading not in self.decision.best)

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
            stated = self.unchecked if self.is_unchecked else stated
            comparison = (self.question.source(self.setting) or self.question).comparison
            return [Reading(math.inf if stated is None else stated, way) for way in strictness(comparison)]
        tp, fp, alerts = (self.numbers.get(name) for name in ("tp", "fp", "alerts"))
        alerts = tp + fp if type(tp) is type(fp) is int else alerts if type(alerts) is int else None
        if decision.is_right:
            return decision.readings(self.sweep, alerts)
        # A report that is right for the right threshold is right, whatever was written as the threshold.
        return chain(decision.readings(self.sweep, alerts) if self.may_carry else (), decision.best)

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
                outcome.verdicts[name] = self.unmarked(name)
            if self.split in data.sealed:
                outcome.verdicts[name].secret = "sealed"
        if POSITIVE_CLASS in question.ask:
            outcome.verdicts[POSITIVE_CLASS] = _judge_positive_class(self.given.get(POSITIVE_CLASS, ""), data)
        return outcome

    def unmarked(self, name: str) -> Verdict:
        if METRICS[name].needs == "labels":
            return unmarkable(None, sealed=True)
        if self.sweep is not None:
            message = f"This needs your threshold in {self.question.threshold}, and the predictions to check it by."
            return Verdict("blocked", message=message)
        return self.question.lacking(self.data, self.split, self.work)

    def require_own_threshold(self, verdicts: dict[str, Verdict]) -> None:
        is_stated = self.given.get("threshold") is not None
        for name in self.question.metrics:
            if not is_stated and METRICS[name].needs == "decisions":
                verdicts[name] = Verdict("blocked", message="This needs the threshold that you used.")
        verdicts["threshold"] = Verdict("correct") if is_stated else Verdict("incorrect", message="Give a number.")

    def judge(self, outcome: Outcome) -> None:
        reading, case, right = self.best_reading()
        is_carried = self.follows_wrong_threshold(reading)
        verdicts = outcome.verdicts
        for name in self.names:
            verdict = verdicts[name] = Verdict("correct", stored(case.value(name)))
            if name not in right:
                verdict.status, verdict.working = "incorrect", case.working(name)
                verdict.message = unexplained(METRICS[name].formula)
                if self.own_file and METRICS[name].needs != "labels":
                    verdict.message += f" Compute it from the very predictions that are in {self.own_file}."
            elif is_carried and METRICS[name].needs == "decisions":
                verdict.status = "carried"
        if wrong := {name: case.value(name) for name in self.numbers if name not in right}:
            threshold = reading.threshold if self.question.threshold is not None else None
            slip = Slip(
                self.numbers, wrong, case, threshold, lambda: self.other_splits(reading), own_file=self.own_file
            )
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
        if own is None:
            return
        own_case = case.recounted(own.counts)
        for name in self.agreeing(own_case).intersection(wrong).difference(CELLS):
            if own.carries:
                working = f"{own_case.working(name)} The right counts give {show(case.value(name))}."
                verdicts[name] = Verdict("carried", verdicts[name].expected, "Follows from your counts.", working)
            elif not verdicts[name].diagnoses:
                verdicts[name].message = "This follows from your counts, but those do not fit the data. Fix them first."

    def remark(self, verdicts: dict[str, Verdict], reading: Reading, case: Case) -> None:
        """Say how the threshold was read, and what a student might otherwise take for a fault."""
        decided = [verdicts[name] for name in self.names if METRICS[name].needs == "decisions"]
        if not decided:
            return
        first, decision = decided[0], self.decision
        first.working = f"{first.working} Judged with {reading}.".strip()
        if decision and not decision.is_right and not self.may_carry:
            for verdict in decided:
                if verdict.status == "incorrect" and not verdict.diagnoses:
                    verdict.message = (
                        f"Your threshold in {self.question.threshold} is missing, or alerts on every row or none, so "
                        "this was judged at the right one."
                    )
        elif not case.counts.alerts and first.status != "incorrect":
            first.message = "The threshold is above every score, so nothing alerts."
        elif self.follows_wrong_threshold(reading) and first.status == "carried" and not first.message:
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
            is_new_ranking = "ranking" in question.needs and ("drawn", sweep) not in self.work.earlier
            if is_new_ranking or (question.threshold is not None and "decisions" in question.needs):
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
