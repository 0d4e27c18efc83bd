"""What every kind of question has, is given and gives back."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from grader.metrics.sweep import Sweep
from grader.metrics.tolerance import Tolerance
from grader.model.data import WHOLE, Dataset, Floats, Words
from grader.model.figures import Chart, Matrix
from grader.model.report import FieldStatus, Flag, Origin, Secret, Standing, Value
from grader.model.schema import Schema
from grader.model.text import listed, suggestion
from grader.questions.marking import Marking
from grader.reading.answers import Blank

if TYPE_CHECKING:
    from grader.reading.predictions import Request

Given = Mapping[str, Any]
"""The fields of one answer that could be read."""


@dataclass(slots=True)
class Verdict:
    """The judgement of one field. The engine adds points, and says so if the field was not answered."""

    status: FieldStatus
    expected: Value = None
    message: str = ""
    working: str = ""
    diagnoses: tuple[str, ...] = ()
    credit: float = 0
    """The share of the points, where the status is partial."""
    secret: Secret | None = None


@dataclass(slots=True)
class Outcome:
    verdicts: dict[str, Verdict]
    origin: Origin | None = None
    note: str = ""
    flags: tuple[Flag, ...] = ()
    standings: tuple[Standing, ...] = ()
    matrix: Matrix | None = None
    charts: tuple[Chart, ...] = ()


@dataclass(frozen=True)
class Setting:
    """All that surrounds a question in its assignment."""

    marking: Marking
    tolerance: Tolerance
    data: Mapping[str, Dataset]
    questions: Mapping[str, "Question"]
    released: bool


@dataclass
class Work:
    """One student's predictions, and what earlier questions made of their answers."""

    predictions: Mapping[str, Mapping[str, Floats]]
    with_figures: bool = False
    earlier: dict[Hashable, Any] = field(default_factory=dict)

    def scores(self, data: Dataset, column: str | None = None) -> Floats | None:
        if column is None and data.predictions:
            return self.predictions[data.predictions]["score"] if data.predictions in self.predictions else None
        return data.scores[column or "score"]

    def sweep(self, data: Dataset, split: str, column: str | None = None) -> Sweep | None:
        """Sort a split once. There is no sweep without labels, or without a score for every row."""
        cache = self.earlier if column is None and data.predictions else data.cache
        key = ("sweep", data.name, split, column)
        if key not in cache:
            scores = self.scores(data, column)
            if scores is not None and split in data.labels and not np.isnan(part := scores[data.splits[split]]).any():
                cache[key] = Sweep(data.labels[split], part)
            else:
                cache[key] = None
        sweep: Sweep | None = cache[key]
        return sweep


def stored(value: Any) -> Value:
    """Write a value as strict JSON can hold it."""
    if value is None:
        return "undefined"
    if isinstance(value, float) and math.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    result: Value = value
    return result


def unmarkable(file: str | None, *, sealed: bool) -> Verdict:
    """Judge a field that has no sweep: its predictions `file` is unusable, or this course lacks its labels."""
    message = f"This needs a usable {file}." if file else ""
    return Verdict("blocked" if file else "withheld", message=message, secret="sealed" if sealed else None)


class Question(Schema):
    id: str = Field(pattern=r"^\w([\w.\-]*\w)?$", max_length=60)
    kind: str
    prompt: str = Field(min_length=1)
    title: str = Field(default="", description="A few words for feedback to show beside the id.")

    rubric_keys: ClassVar[frozenset[str]] = frozenset()
    """What this kind takes in the rubric besides points, weights and an explanation."""

    def check(self, setting: Setting) -> None:
        """Raise `ValueError` if the question does not fit its data or the other questions."""

    def check_marking(self, marking: Marking, setting: Setting) -> None:
        """Raise `ValueError` if the private rubric lacks something or does not fit."""

    def blanks(self, setting: Setting) -> dict[str, Blank]:
        """Give the fields that the student fills in."""
        return {}

    def weights(self, setting: Setting) -> dict[str, float]:
        """Give the fields that are marked, with their default weights."""
        return dict.fromkeys(self.blanks(setting), 1.0)

    def request(self, setting: Setting) -> "Request | None":
        """Ask for a predictions file of the question's own."""
        return None

    def instructions(self, setting: Setting) -> list[str]:
        """Say in the handout, a paragraph or a list at a time, exactly what will be marked."""
        return []

    def mark(self, given: Given, setting: Setting, work: Work) -> Outcome:
        raise NotImplementedError


class DataQuestion(Question):
    data: str

    def dataset(self, setting: Setting) -> Dataset:
        return setting.data[self.data]

    def check(self, setting: Setting) -> None:
        if self.data not in setting.data:
            raise ValueError(f'there is no data "{self.data}". {suggestion(self.data, list(setting.data))}')


class ScoresQuestion(DataQuestion):
    """A question about one column of scores: the student's own, or one that the data gives."""

    score: str | None = Field(default=None, description="The data's column of scores, where it has several.")

    def check_split(self, data: Dataset, split: str | None, key: str = "split") -> None:
        names = [name for name in data.splits if name != WHOLE]
        if data.counts is not None and split is None:
            return
        if split is None and names:
            raise ValueError(f"{key} is missing; the data has {listed(names)}")
        if split is not None and split not in names:
            raise ValueError(f'the data has no split "{split}". {suggestion(split, names)}')
        if split is not None and split == data.leaderboard:
            raise ValueError(f'"{split}" is the leaderboard split, which carries no marks')

    def check_scores(self, data: Dataset, split: str | None, *, probabilities: bool = False) -> None:
        if data.counts is not None:
            raise ValueError(f'this needs scores, and the data "{data.name}" has only counts')
        if probabilities and data.output != "probability":
            raise ValueError(f'this needs probabilities, and the data\'s output is "{data.output}"')
        if self.score is None and data.predictions:
            if split == "train":
                raise ValueError("students predict only the rows outside train")
        elif (self.score or "score") not in data.scores:
            raise ValueError(f'the data has no scores called "{self.score or "score"}", and asks for no predictions')
        elif np.isnan(data.scores[self.score or "score"][data.splits[data.split(split)]]).any():
            raise ValueError(f"some of the rows in {data.split(split)} have no score")

    def lacking(self, data: Dataset, split: str, work: Work) -> Verdict:
        scores, sealed = work.scores(data, self.score), split in data.sealed
        if scores is not None and np.isnan(scores[data.splits[split]]).any():
            message = f"This needs a prediction in {data.predictions} for each of the {split} rows."
            return Verdict("blocked", message=message, secret="sealed" if sealed else None)
        return unmarkable(data.predictions if scores is None else None, sealed=sealed)


def rows_of(data: Dataset, split: str | None) -> str:
    return f"the {split} rows of `{data.name}`" if split else f"`{data.name}`"


PLAIN_WORDS = Words.model_construct()
