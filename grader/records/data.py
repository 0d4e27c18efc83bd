"""A data set as marking sees it: ids, splits, labels and scores, without the features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, WithJsonSchema

from grader.records.schema import Schema

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Labels = NDArray[Any]
"""True or false for two classes, the class's place for several, and the measured number for regression."""
Output = Literal["probability", "score", "label", "prediction"]
ModelName = Annotated[
    str,
    Field(pattern=r"^-?\w[\w.=\-]*$", coerce_numbers_to_str=True),
    WithJsonSchema({"type": ["string", "number"], "pattern": r"^-?\w[\w.=\-]*$"}),
]

WHOLE = "all"
"""The one split of data that has none."""
REFERENCE = "reference_score"
"""The column of a fixture that holds the author's own model."""
FOR_CHOOSING = frozenset({"train", "validation"})
"""The splits on which a student may fit and choose. Every other is held out."""
MAIN = "score"
"""The name of the one column of an ordinary predictions file, whatever the student called it."""
DIVISION = "/division"
"""Beside a student's predictions: the number of each row's split or fold, where they divide the rows themselves."""
FOLD = "/fold"
"""Names the folds among a sweep's columns of numbers."""


def layered(name: str, layer: int) -> str:
    """Name a column within one layer of a file that has each id several times."""
    return f"{name}/{layer}" if layer else name


class Feature(NamedTuple):
    """A column that a question names, to select rows by or to add up."""

    places: Ints
    """For each row, its place in `texts`."""
    texts: list[str]
    numbers: Floats
    is_outcome: bool = False
    """Whether it is the label, or is withheld along with it."""


class Words(Schema):
    """What the handout and the feedback call things."""

    rows: str = Field(default="rows", description="What the rows are, in the plural, such as jobs.")
    positive: str = Field(default="positive", description="A word for the positive class, such as late.")
    negative: str = Field(default="negative", description="A word for the negative class, such as on-time.")


def by_row(size: int, splits: Mapping[str, Ints], values: Mapping[str, NDArray[Any]]) -> Floats:
    """Put values that are held by split into the fixture's order, with NaN for the other rows."""
    column = np.full(size, np.nan)
    for name, part in values.items():
        column[splits[name]] = part
    return column


def are_all_known(scores: Floats, rows: Ints) -> bool:
    """Tell whether none of these rows is NaN. Most columns have none at all, which is quicker to see."""
    is_unknown = np.isnan(scores)
    return not (is_unknown.any() and is_unknown[rows].any())


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    words: Words
    output: Output = "probability"
    classes: tuple[str, ...] = ("0", "1")
    """As the fixture spells them. Of two, the negative comes first. Regression has none."""
    counts: tuple[int, int, int, int] | None = None
    """TP, FP, FN and TN, for data that has no rows."""
    ids: Any = None
    """An Arrow array of text, for data from a file."""
    header: tuple[str, ...] = ()
    """The columns that students get. The first holds the ids."""
    splits: Mapping[str, Ints] = field(default_factory=dict)
    labels: Mapping[str, Labels] = field(default_factory=dict)
    """By split. A released course lacks those of the sealed splits."""
    sealed: frozenset[str] = frozenset()
    leaderboard: str | None = None
    scores: Mapping[str, Floats] = field(default_factory=dict)
    predictions: str | None = None
    folds: Floats | None = None
    fold_column: str = "fold"
    truth: Floats | None = None
    """Each row's true probability, where a generator knows it. A secret."""
    namesake_of_output: Floats | None = None
    """The data's own column called as the predictions must be, such as `label`. NaN where students get no value."""
    task: str = "binary"
    models: tuple[str, ...] = ()
    """The columns of the predictions file, where students hand in several models."""
    held_back: frozenset[str] = frozenset()
    """In stage 1: the splits whose labels come in stage 2. Until then they count as sealed, and have no labels."""
    random_splits: bool = False
    group_by_features: Callable[[], Ints] | None = None
    """Numbers the rows, so that those with the same features share a number. Few runs need that."""
    size: int = 0
    """How many rows the fixture has."""
    features: Mapping[str, Feature] = field(default_factory=dict)
    predict: tuple[str, ...] = ()
    in_order: bool = False
    own_split: bool = False
    """If so, every split holds every row, until `divided` gives one student's."""
    sizes: Mapping[str, float] = field(default_factory=dict)
    is_drawn: bool = False
    """Whether this is one student's variant."""

    # A question may see a view of the data: one student's split, some groups, or one class against the rest.
    undivided: "Dataset | None" = None
    all_groups: "Dataset | None" = None
    of_class: int | None = None
    view_key: object = None

    @cached_property
    def views(self) -> dict[object, "Dataset"]:
        return {}

    def divided(self, division: Floats | None) -> "Dataset":
        """Give the data as one student split it. `division` has each row's place among the splits."""
        numbers = np.full(self.size, -1) if division is None else division
        splits = {name: (numbers == place).nonzero()[0] for place, name in enumerate(self.splits)}
        labels = {name: self.all_labels[rows] for name, rows in splits.items() if len(rows)}
        return replace(self, splits=splits, labels=labels, undivided=self.undivided or self)

    @cached_property
    def all_labels(self) -> Labels:
        """Each row's label. One that this course lacks is given as 0."""
        if self.undivided:
            return self.undivided.all_labels
        kind = next(iter(self.labels.values())).dtype
        return np.nan_to_num(by_row(self.size, self.splits, self.labels)).astype(kind)

    def amounts(self, rows: Ints, column: str) -> Floats:
        return (np.asarray(self.folds) if column == FOLD else self.features[column].numbers)[rows]

    @cached_property
    def feature_groups(self) -> Ints | None:
        return self.group_by_features() if self.group_by_features else None

    def is_own(self, column: str | None) -> bool:
        """Tell whether a question's `score` names the student's predictions, and not scores that the data gives."""
        return bool(self.predictions) and (column in self.models if column else not self.models)

    @property
    def predicted_splits(self) -> list[str]:
        return [name for name in self.splits if (name in self.predict if self.predict else name != "train")]

    @cached_property
    def rows_to_predict(self) -> Ints:
        """The rows of the predicted splits, in the fixture's order."""
        is_wanted = np.zeros(self.size, dtype=bool)
        for name in self.predicted_splits:
            is_wanted[self.splits[name]] = True
        return is_wanted.nonzero()[0]

    @property
    def main_file(self) -> "PredictionsFile":
        divider: Literal["split"] | None = "split" if self.own_split else None
        return PredictionsFile(str(self.predictions), self, self.rows_to_predict, self.models, divider=divider)

    @cached_property
    def open_labels(self) -> Floats:
        """Each row's label as students get it, as a number. NaN where it is sealed."""
        return by_row(
            self.size, self.splits, {name: part for name, part in self.labels.items() if name not in self.sealed}
        )

    def split(self, name: str | None) -> str:
        """Name the split that a question is about."""
        return name or WHOLE

    @property
    def training_labels(self) -> Labels | None:
        """Those of every group, since a baseline is fitted once for all."""
        return (self.all_groups or self).labels.get("train")

    @cached_property
    def _training_prevalence(self) -> float | None:
        return None if self.training_labels is None else float(self.training_labels.mean())

    def prior(self, split: str) -> float:
        """Give the training prevalence or, without training rows, that of the split itself."""
        if self._training_prevalence is not None:
            return self._training_prevalence
        return int(np.count_nonzero(self.labels[split])) / len(self.labels[split])


@dataclass(frozen=True, eq=False)
class PredictionsFile:
    """A predictions file that an assignment asks for."""

    file: str
    data: Dataset
    rows: Ints
    """The fixture's rows that need a prediction."""
    columns: tuple[str, ...] = ()
    """The names of its score columns, where it has more than the main model's."""
    enough: Ints | None = None
    """Fewer rows that will do, if the file has none of the others."""
    divider: Literal["split", "fold", "repeat"] | None = None
    """The column in which the file says where each row belongs."""
    split: str | None = None
    """The only one of a student's own splits that the file needs."""
    repeats: Mapping[str, Ints] = field(default_factory=dict)
    """By repeat: the rows that need a prediction in it."""

    def is_same_as(self, other: "PredictionsFile") -> bool:
        """Tell whether two questions ask for the very same file."""

        def shape(wanted: PredictionsFile) -> object:
            data = wanted.data
            return (
                wanted.file,
                data.name,
                data.output,
                wanted.columns,
                wanted.divider,
                wanted.split,
                list(wanted.repeats),
            )

        return shape(self) == shape(other) and np.array_equal(self.rows, other.rows)
