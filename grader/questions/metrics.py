"""`metrics`: counts and metrics of one split at one threshold, all recomputed."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, field_validator

from grader.metrics.definitions import METRICS
from grader.metrics.rules import Positive
from grader.model.schema import Schema
from grader.model.text import in_full, listed, suggestion
from grader.questions.base import Given, Outcome, ScoresQuestion, Setting, Work, rows_of
from grader.questions.metric_names import CLIPPING, AnySynonym
from grader.questions.metrics_marking import OWN, POSITIVE_CLASS, MetricsMarker
from grader.questions.threshold import ThresholdQuestion
from grader.reading import values
from grader.reading.answers import Blank
from grader.replay.replay import Comparison


class Costs(Schema):
    miss: Positive
    false_alarm: Positive


class MetricsQuestion(ScoresQuestion):
    kind: Literal["metrics"]
    ask: Annotated[tuple[str, ...], AnySynonym] = Field(
        min_length=1, json_schema_extra={"items": {"enum": [*METRICS, POSITIVE_CLASS]}}
    )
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
                [f"f{in_full(self.beta or 1)}", f"f{in_full(self.beta or 1)}".replace(".", "_")]
                if name == "fbeta"
                else []
            )
            parse = values.word if not metric else values.count if metric.is_count else values.number
            blanks[name] = Blank(values.loss if name == "log_loss" else parse, tuple(aliases))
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
            text += f", alerting when `score {compare} {in_full(self.threshold)}`"
        elif source:
            text += f", alerting when `score {compare}` your threshold from `{source.id}`"
        elif self.threshold == OWN:
            text += f", alerting when `score {compare}` a `threshold` of your own choice, which you also give"
        text += f". F-beta has beta = {in_full(self.beta)}" if self.beta and "fbeta" in self.ask else ""
        if self.costs and "cost" in self.ask:
            miss, false_alarm = in_full(self.costs.miss), in_full(self.costs.false_alarm)
            text += f". `cost` is the total, at {miss} a miss and {false_alarm} a false alarm"
        if "baseline_brier" in self.ask:
            text += (
                ". The Brier baseline gives every row the prevalence of "
                f"{'train' if 'train' in data.splits else 'these rows'}"
            )
        text += ". The accuracy baseline always picks the larger class." if "baseline_accuracy" in self.ask else "."
        return [f"{text} {CLIPPING}" if "log_loss" in self.ask else text]

    def mark(self, given: Given, setting: Setting, work: Work) -> Outcome:
        return MetricsMarker(self, given, setting, work, self.dataset(setting)).mark()
