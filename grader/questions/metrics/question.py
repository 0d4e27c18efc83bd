"""`metrics`: counts and metrics of some rows, all recomputed. It may range over models, splits, classes and groups."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, Literal

import numpy as np
from pydantic import Field

from grader.questions import charts
from grader.questions.base import (
    Answered,
    Earlier,
    Given,
    Outcome,
    Question,
    QuestionContext,
    Verdict,
    below_tolerance,
    check_data,
    rows_of,
)
from grader.questions.metric_names import conventions_of, split_summary
from grader.questions.metrics.marking import MetricsOutcome
from grader.questions.metrics.mix_ups import MixUps
from grader.questions.metrics.part import Part
from grader.questions.metrics.ranging import (
    GapMarker,
    NamedPart,
    as_number,
    field_name,
    is_a_slip,
    siblings,
)
from grader.questions.metrics.settings import OWN, MetricsEntry, MetricsKeys
from grader.questions.row_selection import Cell, Where, check_where, describe_where, groups_in, rows_where
from grader.questions.scores import StudentScores
from grader.questions.second_opinion import UNANSWERED, ModelStudent
from grader.questions.threshold.question import ThresholdQuestion
from grader.reading import values
from grader.reading.answers import AnswerField
from grader.records.data import Dataset
from grader.records.report import SAME_CAUSE, Value
from grader.records.text import in_full, listed
from grader.tasks.registry import TASKS
from grader.tasks.summaries import SIGNED_GAP

Context = QuestionContext[MetricsEntry]
MOST_GROUPS, MOST_FIELDS = 50, 1000
_SAME_COUNTS = ("data", "split", "score", "threshold", "top", "where", "by", "positive")


def _code(names: Sequence[str]) -> str:
    return listed(f"`{name}`" for name in names)


class MetricsQuestion(Question, MetricsKeys):
    kind: Literal["metrics"]
    data: str = Field(description="The name of the data that the question is about.")
    score: Cell | tuple[Cell, ...] | None = Field(
        default=None, description="The model or the column of scores. With a list, each is asked for."
    )
    split: str | tuple[str, ...] | None = Field(
        default=None, description="The split, if the data has any. With a list, each is asked for."
    )
    positive: Cell | tuple[Cell, ...] | None = Field(
        default=None, description="For multiclass data: a class to take against the rest, or a list of them."
    )
    where: Where = Field(default_factory=dict)
    by: str | None = Field(default=None, description="Ask once for each value of this column.")

    rubric_schema = MetricsEntry

    # Loading

    @property
    def data_name(self) -> str:
        return self.data

    @property
    def score_columns(self) -> Collection[str]:
        return self.score if isinstance(self.score, tuple) else [self.score] if self.score else []

    @property
    def feature_columns(self) -> Collection[str]:
        return [*self.where, *([self.by] if self.by else []), *self.amount_columns]

    @cached_property
    def plain_asks(self) -> list[str]:
        return [name for name in self.ask if not split_summary(name)[1]]

    @cached_property
    def summaries(self) -> list[str]:
        return [name for name in self.ask if split_summary(name)[1]]

    @cached_property
    def what_is_counted(self) -> list[object]:
        return [getattr(self, key) for key in _SAME_COUNTS]

    def depends_on(self, questions: Mapping[str, Question]) -> Collection[str]:
        """Name the thresholds on this data."""
        return [
            name
            for name, other in questions.items()
            if isinstance(other, ThresholdQuestion) and other.data == self.data
        ]

    def reads_answers_to(self, context: Context) -> Collection[str]:
        """Name the others about the same rows that ask for something from which a value can follow."""
        sources = TASKS[context.prepared[0].part.task].sample_class.sources
        return [
            other.id
            for other in context.questions.values()
            if isinstance(other, MetricsQuestion)
            and other is not self
            and other.what_is_counted == self.what_is_counted
            and not sources.isdisjoint(other.plain_asks)
        ]

    def _groups(self, data: Dataset, column: str) -> list[str]:
        splits = self.split if isinstance(self.split, tuple) else [data.split(self.split)]
        is_asked = np.zeros(data.size, dtype=bool)
        for split in splits:
            is_asked[data.splits.get(split, slice(None))] = True
        groups = groups_in(data, column, is_asked & rows_where(data, self.where))
        if not 1 <= len(groups) <= MOST_GROUPS:
            raise ValueError(
                f'by is "{column}", which has {len(groups):,} values here; it takes 1 to {MOST_GROUPS} groups'
            )
        return groups

    def _part(self, data: Dataset, **chosen: Any) -> Part:
        shared: dict[str, Any] = {
            key: getattr(self, key) for key in (*Question.model_fields, *MetricsKeys.model_fields, *_SAME_COUNTS)
        }
        del shared["by"]
        ask = tuple(dict.fromkeys(split_summary(name)[0] for name in self.ask))
        task = data.task if self.positive is None else "binary"
        shared |= chosen | {"ask": ask, "task": task, "is_compared": bool(self.summaries)}
        return Part.model_construct(**shared)

    def prepare(self, context: Context) -> list[NamedPart]:
        data, ranges = context.data[self.data], []
        for key in ("score", "split", "positive"):
            if isinstance(several := getattr(self, key), tuple):
                if not several or len(set(several)) < len(several):
                    raise ValueError(f"{key} must list different names")
                ranges.append([(name, {key: name}) for name in several])
        if self.by:
            ranges.append([(name, {"where": {**self.where, self.by: name}}) for name in self._groups(data, self.by)])
        if math.prod(map(len, ranges)) * len(self.ask) > MOST_FIELDS:
            raise ValueError(f"this would have more than {MOST_FIELDS:,} fields")
        return [
            NamedPart(
                tuple(name for name, _ in choice),
                self._part(data, **{k: v for _, keys in choice for k, v in keys.items()}),
            )
            for choice in product(*ranges)
        ]

    def check(self, context: Context) -> None:
        data = check_data(self.data, context)
        check_where(data, self.where | ({self.by: ()} if self.by else {}))
        parts = self.prepare(context)
        for _, part in parts:
            part.check(context)
        if not data.counts and not any(len(p.dataset(context).splits[data.split(p.split)]) for _, p in parts):
            raise ValueError("no row fits the condition in `where`")
        if self.summaries and not parts[0].names:
            raise ValueError(f'{self.summaries[0]} compares groups; add by = "<column>", or a list of splits or models')
        if any(split_summary(name)[0] == "matrix" for name in self.summaries):
            raise ValueError("a matrix has no gap or ratio")
        if SIGNED_GAP in self.conventions and (
            not self.summaries or any(len(each) != 2 for each in siblings(parts).values())
        ):
            raise ValueError(f"{SIGNED_GAP} needs a gap or a ratio between exactly two groups")

    # Stages

    def holds_back(self, context: Context) -> Collection[str]:
        return {split for _, part in context.prepared for split in part.holds_back(context)}

    def opens_later(self, context: Context) -> bool:
        return any(part.opens_later(context) for _, part in context.prepared)

    def committed_fields(self, context: Context) -> Collection[str]:
        return ["threshold"] if self.threshold == OWN else []

    # Asking

    def blanks(self, context: Context) -> dict[str, AnswerField]:
        blanks = {"threshold": AnswerField(values.threshold, ("cutoff",))} if self.threshold == OWN else {}
        plain = context.prepared[0].part.blanks(context)

        def named(names: Sequence[str], words: Sequence[str]) -> tuple[str, ...]:
            """Nested answers are read in either order, so the metric may come first."""
            return tuple(form for word in words for form in (field_name(names, word), "_".join((word, *names))))

        for outer, parts in siblings(context.prepared).items():
            for (names, _), metric in product(parts, self.plain_asks):
                blank = plain[metric]
                aliases = named(names, (metric, *blank.aliases)) if names else blank.aliases
                aliases += ("_".join(names),) if names and len(self.ask) == 1 else ()
                blanks[field_name(names, metric)] = replace(blank, aliases=aliases)
            for metric, summary in map(split_summary, self.summaries):
                words = [f"{word}_{summary}" for word in (metric, *plain[metric].aliases)]
                words += [f"{metric}_difference"] if summary == "gap" else []
                aliases = named(outer, words) + (("_".join(outer),) if outer and len(self.ask) == 1 else ())
                blanks[field_name(outer, f"{metric}_{summary}")] = AnswerField(values.number, aliases)
        return blanks

    def weights(self, context: Context) -> dict[str, float]:
        # Any threshold of the student's own will do, so stating one earns nothing by itself.
        return {name: float(name != "threshold") for name in self.blanks(context)}

    def _alerting(self, context: Context) -> str:
        source = self.source(context)
        compare = (source or self).comparison or ">="
        if isinstance(self.threshold, float):
            return f", alerting when `score {compare} {in_full(self.threshold)}`"
        if source:
            return f", alerting when `score {compare}` your threshold from `{source.id}`"
        if self.threshold == OWN:
            return f", alerting when `score {compare}` a `threshold` of your own choice, which you also give"
        within = " within each group" if self.by else ""
        if not self.top:
            return ""
        rows = "row that scores" if self.top == 1 else f"{self.top:,} rows that score"
        return f", alerting on the {rows} highest{within} (in a tie, the earlier row comes first)"

    def _ranges(self, context: Context) -> Iterator[str]:
        parts: list[NamedPart] = context.prepared
        kinds = [("model", self.score), ("split", self.split), ("class, against all the others", self.positive)]
        ranges = [f"each {kind} ({_code(several)})" for kind, several in kinds if isinstance(several, tuple)]
        if self.by:
            ranges.append(f"each value of `{self.by}` ({_code(list(dict.fromkeys(names[-1] for names, _ in parts)))})")
        if ranges and self.plain_asks:
            yield f"Do so for {listed(ranges)}, under names such as `{field_name(parts[0].names, self.plain_asks[0])}`."
        if self.summaries:
            yield (
                "A gap or ratio compares the results for "
                f"{ranges[-1]}{f', separately for {listed(ranges[:-1])}' if ranges[:-1] else ''}."
            )
            if SIGNED_GAP not in self.conventions:
                yield (
                    "A gap is the largest value minus the smallest, and a ratio is the smallest divided by the largest."
                )
            yield "Leave out any value that is undefined."

    def instructions(self, context: Context) -> list[str]:
        first = context.prepared[0].part
        data = first.dataset(context)
        text = f"Give {_code(self.ask)} for {rows_of(data, None if isinstance(self.split, tuple) else self.split)}"
        text += describe_where(self.where)
        text += f" (scores in `{self.score}`)" if isinstance(self.score, str) else ""
        text += (
            f", with `{self.positive}` as the positive class and all others as negative"
            if isinstance(self.positive, str)
            else ""
        )
        sentences = [f"{text}{self._alerting(context)}.", *self._ranges(context)]
        if self.positive is not None and "decisions" in first.needs and self.threshold is None and not self.top:
            is_picked = context.data[self.data].output != "label"
            sentences += ["Each row's predicted class is the one with the highest probability."] if is_picked else []
        if "matrix" in self.ask:
            sentences.append(f"The classes are in the order {_code(data.classes)}.")
        return [" ".join(filter(None, (*sentences, conventions_of(first.metrics, data, self))))]

    # Marking

    def _mark_part(
        self, each: NamedPart, given: Given, context: Context, scores: StudentScores, earlier: Earlier
    ) -> Outcome:
        metrics = context.prepared[0].part.definitions.keys() | self.plain_asks
        own_earlier = dict(earlier)
        for name, other in earlier.items():
            if isinstance(other, Answered) and isinstance(question := context.questions[name], MetricsQuestion):
                own_earlier[name] = Answered({}, given=each.own(other.given, question.plain_asks))
        return each.part.mark(each.own(given, metrics), context, scores, own_earlier)

    def _judge_summary(
        self, name: str, marked: Sequence[tuple[NamedPart, Outcome]], given: Given, context: Context
    ) -> Verdict:
        metric, summary = split_summary(name)
        verdicts = [outcome.verdicts[metric] for _, outcome in marked]
        if unmarked := next((verdict for verdict in verdicts if verdict.status in ("blocked", "withheld")), None):
            return replace(unmarked)
        true = [as_number(verdict) for verdict in verdicts]
        by_part = [
            [inputs.value(metric) for inputs in outcome.readings] if isinstance(outcome, MetricsOutcome) else []
            for _, outcome in marked
        ]
        readings = [true] + [
            [each[way] if way < len(each) else value for each, value in zip(by_part, true, strict=True)]
            for way in range(max(map(len, by_part)))
        ]
        fields = [field_name(each.names, metric) for each, _ in marked]
        own = [given.get(field, value) for field, value in zip(fields, true, strict=True)]
        field = field_name(marked[0][0].names[:-1], name)
        marker = GapMarker(context.tolerance, self.conventions, self.undefined, context.data[self.data].words)
        verdict = marker.judge(
            {"value": given[field]} if field in given else {},
            summary == "ratio",
            readings,
            own if is_a_slip(verdicts, own) else None,
        )
        verdict.secret = next((each.secret for each in verdicts if each.secret), None)
        return verdict

    def _name_mix_ups(
        self,
        marked: Sequence[tuple[NamedPart, Outcome]],
        given: Given,
        context: Context,
        scores: StudentScores,
        earlier: Earlier,
    ) -> None:
        if not any(outcome.verdicts[name].status == "incorrect" for _, outcome in marked for name in self.plain_asks):
            return
        is_open = [not any(verdict.secret for verdict in outcome.verdicts.values()) for _, outcome in marked]
        everyone = {
            each.names[-1]: outcome.verdicts for (each, outcome), shown in zip(marked, is_open, strict=True) if shown
        }
        if self.by:
            ungrouped = NamedPart((), marked[0][0].part.model_copy(update={"where": self.where}))
            everyone[""] = ungrouped.part.mark(ungrouped.own(given, ()), context, scores, earlier).verdicts
        written = {each.names[-1]: each.own(given, self.plain_asks) for each, _ in marked}
        mix_ups = MixUps(everyone, written, self.plain_asks, context.tolerance, context.data[self.data].words)
        for each, outcome in marked:
            mix_ups.explain(each.names[-1], outcome.verdicts)

    def _mark_ranges(self, given: Given, context: Context, scores: StudentScores, earlier: Earlier) -> Outcome:
        whole, quiet = Outcome({}), replace(scores, with_figures=False)
        for outer, parts in siblings(context.prepared).items():
            marked = [(each, self._mark_part(each, given, context, quiet, earlier)) for each in parts]
            self._name_mix_ups(marked, given, context, quiet, earlier)
            for name in self.summaries:
                whole.verdicts[field_name(outer, name)] = self._judge_summary(name, marked, given, context)
            for (each, outcome), metric in product(marked, self.plain_asks):
                verdict = whole.verdicts[field_name(each.names, metric)] = outcome.verdicts[metric]
                verdict.message = verdict.message.replace(
                    f"{SAME_CAUSE} ", f"{SAME_CAUSE} {field_name(each.names, '')}"
                )
            for metric, definition in parts[0].part.definitions.items() if scores.with_figures else ():
                if not definition.is_count and len(whole.charts) < 4:
                    heights = {each.names[-1]: [as_number(outcome.verdicts[metric])] for each, outcome in marked}
                    is_sealed = any(outcome.verdicts[metric].secret for _, outcome in marked)
                    whole.charts += charts.by_name(definition.label, ", ".join(outer), heights, sealed=is_sealed)
        return whole

    def mark(self, given: Given, context: Context, scores: StudentScores, earlier: Earlier) -> Outcome:
        first = context.prepared[0]
        outcome = (
            self._mark_ranges(given, context, scores, earlier)
            if first.names
            else first.part.mark(given, context, scores, earlier)
        )
        if self.threshold == OWN:
            is_stated = given.get("threshold") is not None
            outcome.verdicts["threshold"] = (
                Verdict("correct") if is_stated else Verdict("incorrect", message="Give a number.")
            )
        return outcome

    # Verifying

    def _second_opinion_of_summary(self, of_groups: Sequence[float | None], summary: str) -> float | None:
        known = [value for value in of_groups if value is not None and not math.isnan(value)]
        if len(known) < 2:
            return None
        is_signed = SIGNED_GAP in self.conventions
        if summary == "gap":
            return known[0] - known[1] if is_signed else float(np.ptp(known))
        top, bottom = known if is_signed else (min(known), max(known))
        return top / bottom if bottom else None

    def solve(self, context: Context, student: ModelStudent) -> Any:
        answer: dict[str, Any] = {"threshold": 0.5} if self.threshold == OWN else {}
        for outer, parts in siblings(context.prepared).items():
            solved = [each.part.solve(context, student) for each in parts]
            for each, found in zip(parts, solved, strict=True):
                answer |= {field_name(each.names, name): found[name] for name in self.plain_asks if name in found}
            for metric, summary in map(split_summary, self.summaries):
                if not all(metric in found for found in solved):
                    continue
                result = self._second_opinion_of_summary([found[metric] for found in solved], summary)
                answer[field_name(outer, f"{metric}_{summary}")] = self.undefined if result is None else result
        return answer or UNANSWERED

    def blind_spots(self, context: Context, expected: Mapping[str, Value]) -> Iterator[str]:
        data = context.data[self.data]
        if data.own_split or any(data.is_own(part.score) for _, part in context.prepared):
            return  # Each student has their own values.
        for one, other in (("fp", "fn"), ("precision", "recall")):
            if expected.get(one) and expected.get(one) == expected.get(other):
                yield f"{one} equals {other}, so swapping them goes unnoticed."
                break
        yield from below_tolerance(expected, context.tolerance)
