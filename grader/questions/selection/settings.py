"""What a `selection` question says in the assignment, and the rows on which it has candidates scored."""

from collections.abc import Collection, Mapping
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from grader.questions.base import DataQuestion
from grader.questions.metric_names import AnySynonym
from grader.reading.names import number_named, split_name
from grader.records.data import DIVISION, FOR_CHOOSING, WHOLE, Dataset, Floats, Ints, ModelName, layered
from grader.tasks.metric import MetricOptions

Summary = Literal["mean", "spread", "folds"]


class Fold(NamedTuple):
    """Rows that are scored together. A row may be in several folds, but in only one of each layer."""

    name: str
    rows: Ints
    layer: int = 0


def _numbered(numbers: Floats, rows: Ints) -> list[tuple[float, Ints]]:
    """Group these rows by their number, leaving out those that have none."""
    rows = rows[np.isfinite(numbers[rows])]
    rows = rows[numbers[rows].argsort(kind="stable")]
    found, starts = np.unique(numbers[rows], return_index=True)
    return list(zip(found.tolist(), np.split(rows, starts[1:]) if len(rows) else [], strict=True))


def own_folds(columns: Mapping[str, Floats]) -> list[Fold]:
    """Give the folds that a student's own file names. One that lies in several layers is listed once for each."""
    folds, layer = [], 0
    while (division := columns.get(layered(DIVISION, layer))) is not None:
        folds += [
            Fold(f"{number:012.0f}", rows, layer) for number, rows in _numbered(division, np.arange(len(division)))
        ]
        layer += 1
    return sorted(folds, key=lambda fold: fold.name)


class SelectionSettings(DataQuestion, MetricOptions):
    kind: Literal["selection"]
    candidates: tuple[ModelName, ...] = Field(
        min_length=1, description="The names of the models, which may be numbers. With only one, there is no winner."
    )
    criterion: Annotated[str | Annotated[tuple[str, ...], Field(min_length=1)], AnySynonym] = Field(
        description="The metric that decides, or a list from which the student declares one."
    )
    predictions: str | None = Field(
        default=None,
        pattern=r"^\w[\w.\-]*\.csv$",
        description="Another name for the file that students hand in. Questions may share one.",
    )
    given: bool = Field(default=False, description="The candidates are columns of the data, so nothing is handed in.")
    threshold: float | None = Field(
        default=None, description="For a criterion of decisions: students hand in probabilities, which are cut here."
    )
    split: str | None = Field(default=None, description="Measure each candidate on this one split, in place of folds.")
    over: tuple[str, ...] = Field(
        default=(), description="The splits that the folds divide. By default, train and validation."
    )
    repeats: tuple[str, ...] = Field(
        default=(), description="Columns that each divide the rows afresh, by fold numbers or as train and validation."
    )
    folds: int | None = Field(
        default=None, ge=2, description="How many folds students make in all repeats, on data with `own_split`."
    )
    time_ordered: bool = Field(
        default=False, description="Each fold is predicted from earlier ones, so the first is only fitted on."
    )
    report: tuple[Summary, ...] = Field(
        default=("mean", "spread"),
        description="What to give for each candidate. With an empty list, students give only the winner.",
    )
    ties: Literal["any", "first", "last"] = Field(
        default="any", description="Which of several equally good candidates is the right winner."
    )
    decimals: int | None = Field(
        default=None, ge=0, le=12, description="Round to this many decimals before picking the winner."
    )

    @property
    def criteria(self) -> tuple[str, ...]:
        return (self.criterion,) if isinstance(self.criterion, str) else self.criterion

    @property
    def file(self) -> str:
        return self.predictions or ("candidates.csv" if self.split else "folds.csv")

    @property
    def score_columns(self) -> Collection[str]:
        return self.candidates if self.given else ()

    @property
    def feature_columns(self) -> Collection[str]:
        return [*self.where, *self.repeats, *self.amount_columns]

    def has_own_file(self, data: Dataset) -> bool:
        """Tell whether the candidates come in a file of their own, and are not given or among the data's `models`."""
        return not self.given and not (self.split and not self.predictions and set(self.candidates) <= set(data.models))

    def value_field(self, candidate: str, summary: str = "mean") -> str:
        if not self.split:
            return f"{candidate}_{summary}"
        return f"{candidate}_{self.criteria[0] if len(self.criteria) == 1 else 'score'}"

    @property
    def summaries(self) -> tuple[Summary, ...]:
        return ("mean",) if self.split and self.report else self.report

    def splits(self, data: Dataset) -> list[str]:
        """Name the splits whose rows are scored: by default, those that repeats divide, or that have folds."""
        if self.split:
            return [self.split]
        by_default = data.splits if self.repeats else (*FOR_CHOOSING, WHOLE)
        usable = [split for split in data.splits if split in (self.over or by_default) and split not in data.sealed]
        if self.repeats:
            columns = [data.features[name] for name in self.repeats]
            is_divided = np.any([np.array([bool(t.strip()) for t in each.texts])[each.places] for each in columns], 0)
            return [split for split in usable if is_divided[data.splits[split]].any()]
        if data.own_split:
            return usable
        return [] if data.folds is None else [s for s in usable if np.isfinite(data.folds[data.splits[s]]).any()]

    def _of_repeat(self, data: Dataset, column: str, rows: Ints) -> list[tuple[str, Ints]]:
        feature = data.features[column]
        if all(number_named(text) is not None or not text.strip() for text in feature.texts):
            return [(f"{column} {number:g}", part) for number, part in _numbered(feature.numbers, rows)]
        names = np.array([split_name(text) for text in feature.texts])[feature.places[rows]]
        scored = "validation" if "validation" in names else "test"
        if scored not in names:
            raise ValueError(f'the column "{column}" must number folds, or mark some rows as validation or test')
        return [(column, rows[names == scored])]

    def prescribed_folds(self, data: Dataset) -> list[Fold]:
        """Give the folds that the data fixes. There are none where students make their own."""
        if data.own_split or not self.splits(data):
            return []
        rows = np.sort(np.concatenate([data.splits[split] for split in self.splits(data)]))
        if self.split:
            return [Fold(self.split, rows)]
        if self.repeats:
            by_layer = enumerate(self._of_repeat(data, column, rows) for column in self.repeats)
            return [Fold(name, part, layer) for layer, parts in by_layer for name, part in parts]
        numbered = _numbered(np.asarray(data.folds), rows)
        if any(number != int(number) for number, _ in numbered):
            raise ValueError("the folds must be numbered with whole numbers")
        return [Fold(str(int(number)), part) for number, part in (numbered[1:] if self.time_ordered else numbered)]
