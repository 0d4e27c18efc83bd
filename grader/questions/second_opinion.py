"""What a kind is given to solve its own question for `verify`: the release's tables, as pandas reads them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from grader.questions.row_selection import values_of
from grader.reading.names import canonical_id
from grader.records.data import FOLD, MAIN, WHOLE, Dataset, Floats, Ints
from grader.tasks.metric import PLAIN, MetricOptions
from grader.tasks.registry import TASKS
from grader.tasks.sample import Sample

UNANSWERED = "?"


@dataclass(frozen=True)
class Rows:
    """One data set. Only the names that the handout prints come from the grader's own reading of it."""

    ids: Any
    splits: Any
    labels: Floats
    """Each row's class, by its place, or its measured value. NaN where students get none."""
    scores: Mapping[str, Floats]
    folds: Floats
    features: Any = None
    cells: Mapping[str, list[str]] = field(default_factory=dict)
    """The text of the columns that questions name."""

    @cached_property
    def _spelled_alike(self) -> dict[str, Any]:
        return {column: np.array(list(map(canonical_id, texts)), object) for column, texts in self.cells.items()}

    @cached_property
    def _training_labels(self) -> Floats:
        return self.labels[self.of("train")]

    def of(self, split: str | None, where: Mapping[str, str | tuple[str, ...]] | None = None) -> Ints:
        is_kept = self.splits == (split or WHOLE)
        for column, choice in (where or {}).items():
            is_kept &= np.isin(self._spelled_alike[column], list(map(canonical_id, values_of(choice))))
        rows: Ints = is_kept.nonzero()[0]
        return rows

    def with_stand_in_labels(self) -> "Rows":
        """For the metrics that use no label, on rows whose labels are sealed."""
        return replace(self, labels=np.nan_to_num(self.labels))

    def sample(self, data: Dataset, rows: Ints, scores: Floats, options: MetricOptions = PLAIN) -> Sample | None:
        """Take these rows as a question's view of the data has them. `None` if any lacks its label."""
        labels, training = self.labels[rows], self._training_labels
        if np.isnan(labels).any():
            return None
        training, predicted = training if len(training) else labels, scores[rows]
        if (place := data.of_class) is not None:
            labels, training = labels == place, training == place
            if predicted.ndim == 2 and data.output != "label":
                predicted = predicted[:, place]
            else:
                predicted = ((predicted.argmax(axis=1) if predicted.ndim == 2 else predicted) == place) * 1.0
        if data.task != "regression":
            labels, training = labels.astype(int), training.astype(int)
        numbers = {name: data.features[name].numbers[rows] for name in data.features} | {FOLD: self.folds[rows]}
        return TASKS[data.task].sample_class(labels, predicted, training, data.classes, options, numbers)


def measured(data: Dataset, metric: str, sample: Sample, **more: Any) -> Any:
    """Have scikit-learn compute a metric, and then apply the question's base and its stand-in for 0/0."""
    value, options = TASKS[data.task].second_opinion().measure(metric, sample, **more), sample.options
    if isinstance(value, float) and math.isnan(value):
        return math.nan if options.undefined is None else options.undefined
    return value * math.log(math.e, options.log_base) if metric == "log_loss" and options.log_base else value


@dataclass
class ModelStudent:
    """A flawless student, with the tables of a release and one set of predictions."""

    tables: Mapping[str, Rows]
    predictions: Mapping[str, Mapping[str, Floats]]
    """By data, and then by model: a prediction for every row."""
    own_files: Mapping[str, Mapping[str, Floats]]
    """By file: the columns of a question's own predictions, for every row of the data."""
    answers: dict[str, Any] = field(default_factory=dict)
    """By question, so far. Those that a question depends on are answered before it."""

    def scores(self, data: Dataset, column: str | None) -> Floats:
        table = self.tables[data.name]
        own = self.predictions.get(data.name, {}).get(column or MAIN) if data.is_own(column) else None
        return table.scores.get(column or "score", np.zeros(len(table.labels))) if own is None else own


Fit = Callable[[str, Ints], Floats]
"""Fits the named stock model on these rows, and gives a prediction for every row."""
