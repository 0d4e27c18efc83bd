"""The scores that questions are marked on, each split sorted once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from grader.records.data import MAIN, Dataset, Floats, are_all_known
from grader.tasks.binary.sweep import Sweep
from grader.tasks.metric import PLAIN, MetricOptions
from grader.tasks.registry import TASKS
from grader.tasks.sample import Sample

Sweeps = dict[tuple[str, object, str, str | None], Sweep | None]
"""By data, view, split and column."""


def for_view(data: Dataset, scores: Floats) -> Floats:
    """Reduce predictions of several classes to the one class that this view is about, if it is about one."""
    if data.of_class is None:
        return scores
    if scores.ndim == 2 and data.output != "label":
        return scores[:, data.of_class]
    decisions = scores.argmax(axis=1) if scores.ndim == 2 else scores
    return np.where(np.isnan(scores.reshape(len(scores), -1)[:, 0]), np.nan, decisions == data.of_class)


@dataclass
class StudentScores:
    """One student's own predictions, and the scores that the data gives everyone."""

    predictions: Mapping[str, Mapping[str, Floats]]
    """By file, and then by column."""
    with_figures: bool = False
    shared_sweeps: Sweeps = field(default_factory=dict)
    """Of the given scores. Whoever marks a class passes the same one for everyone."""
    _own_sweeps: Sweeps = field(default_factory=dict)

    def scores(self, data: Dataset, column: str | None = None) -> Floats | None:
        """Give a score for each of the data's rows, or `None` if the student's file is unusable."""
        if not data.is_own(column):
            return for_view(data, data.scores[column or "score"])
        own = self.predictions.get(str(data.predictions), {}).get(column or MAIN)
        return None if own is None else for_view(data, own)

    def _whole(self, data: Dataset, split: str, column: str | None) -> Floats | None:
        """Give the scores, if the split has labels and each of its rows has a score."""
        scores = self.scores(data, column) if split in data.labels else None
        return scores if scores is not None and are_all_known(scores, data.splits[split]) else None

    def sweep(self, data: Dataset, split: str, column: str | None = None) -> Sweep | None:
        """Sort a split of binary data once."""
        sweeps = self._own_sweeps if data.is_own(column) or data.own_split else self.shared_sweeps
        key = (data.name, data.view_key, split, column)
        if key not in sweeps:
            scores, rows = self._whole(data, split, column), data.splits[split]
            sweeps[key] = (
                None if scores is None else Sweep(data.labels[split], scores[rows], partial(data.amounts, rows))
            )
        return sweeps[key]

    def sample(
        self, data: Dataset, split: str, column: str | None = None, options: MetricOptions = PLAIN
    ) -> Sample | None:
        """Give a split of any task's data."""
        scores = self._whole(data, split, column)
        return (
            None
            if scores is None
            else TASKS[data.task].sample(data, data.splits[split], data.labels[split], scores, options)
        )
