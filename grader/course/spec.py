"""The format of `assignments/<id>.toml`: what is asked. It is public."""

from collections.abc import Sequence, Sized
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from grader.reading.names import name_key
from grader.records.data import ModelName, Output, Words
from grader.records.schema import Schema
from grader.records.text import listed, suggestion
from grader.tasks.binary.counts import Counts
from grader.tasks.registry import TASKS

OWN_SPLITS = ("train", "validation", "test")
Count = Annotated[int, Field(ge=0)]
Column = list[float] | list[str]
DataName = Annotated[str, Field(pattern=r"^\w[\w\-]*$")]


def _inside_fixtures(name: str) -> str:
    if not name or name.startswith("/") or ".." in name.split("/") or "\\" in name or ":" in name:
        raise ValueError("must be a path inside fixtures/, such as calls.csv")
    return name


Fixture = Annotated[str, AfterValidator(_inside_fixtures)]


class Cells(Schema):
    tp: Count
    fp: Count
    fn: Count
    tn: Count


class Totals(Schema):
    """Facts from which the student works out the cells."""

    rows: Count
    positives: Count
    alerts: Count
    caught: Count


class ColumnNames(Schema):
    id: str = "id"
    split: str = "split"
    label: str = "label"
    score: str = "score"
    fold: str = "fold"


class DataSpec(Schema):
    description: str = Field(default="", description="For the handout: what the data is, and whose.")
    words: Words = Field(default_factory=Words, description="What the handout and the feedback call things.")
    task: Literal["binary", "multiclass", "regression"] = Field(default="binary", description="What is predicted.")

    file: Fixture | None = Field(default=None, description="A CSV, `.xlsx` or `.ods` table in `fixtures/`.")
    train: Fixture | None = Field(default=None, description="In place of `file`: Kaggle's training file.")
    test: Fixture | None = Field(default=None, description="Kaggle's test file. Its rows are sealed.")
    solution: Fixture | None = Field(
        default=None,
        description="Kaggle's labels for the test file. A column `Usage` divides them into public and private.",
    )
    counts: Cells | None = Field(
        default=None, description="In place of a file: a confusion matrix, as `{ tp, fp, fn, tn }`."
    )
    given: Totals | None = Field(
        default=None,
        description="The same as `{ rows, positives, alerts, caught }`, from which students work out the cells.",
    )
    labels: list[int | float | str] | None = Field(
        default=None, min_length=1, description="In place of a file: each row's label. The handout prints these rows."
    )
    scores: Column | dict[str, Column] | None = Field(
        default=None, description="With `labels`: each row's score, or a table of several named lists."
    )
    splits: list[str] | None = Field(default=None, description="With `labels`: each row's split.")
    features: dict[str, list[int | float | str]] = Field(
        default_factory=dict, description="With `labels`: more columns, as a table of named lists."
    )

    columns: ColumnNames = Field(
        default_factory=ColumnNames,
        description="Your own names for the columns `id`, `split`, `label`, `score` and `fold`.",
    )
    positive: str | int | bool | None = Field(default=None, description="The positive label, unless it is 1 or true.")
    classes: list[str | int] = Field(default=[], description="For multiclass data: the classes, in order.")
    predictions: str | None = Field(
        default=None,
        pattern=r"^\w[\w.\-]*\.csv$",
        description="The file of predictions that students hand in. Without it, the data gives the scores.",
    )
    models: list[ModelName] = Field(
        default=[], description="The columns of that file, if students hand in several models."
    )
    output: Output | None = Field(
        default=None, description="What a model gives. By default a probability or, in regression, a prediction."
    )
    predict: list[str] = Field(default=[], description="The splits to predict. By default, all but train.")
    in_order: bool = Field(
        default=False, description="Predictions need no ids, and then follow the order of the handout's rows."
    )
    own_split: bool = Field(default=False, description="Students split the rows themselves.")
    sizes: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default_factory=dict, description="With `own_split`, by split: its share of the rows, or its number of rows."
    )
    sealed: list[str] | None = Field(default=None, description="Splits whose labels students never get.")
    sealed_columns: list[str] = Field(
        default=[], description="Columns that give the label away, and so are left empty where it is."
    )
    leaderboard: str | None = Field(
        default=None, description="A sealed split that carries no marks, and whose result is shown at once."
    )
    reveal: list[str] = Field(default=[], description="More splits whose labels stage 1 holds back.")
    random_splits: bool = Field(
        default=False,
        description="The held-out splits were drawn at random, all alike. This lets a model fitted on test be flagged.",
    )
    fixed: bool = Field(default=False, description="Keep this data the same in every variant.")

    @model_validator(mode="after")
    def _has_one_source(self) -> "DataSpec":
        kaggle = [self.train, self.test, self.solution]
        if sum(map(bool, (self.file, any(kaggle), self.counts, self.given, self.labels))) != 1 or any(kaggle) != all(
            kaggle
        ):
            raise ValueError("give exactly one of: file; train, test and solution; counts; given; labels and scores")
        if not self.is_table and (self.predictions or self.sealed or self.leaderboard or self.positive is not None):
            raise ValueError("predictions, sealed, leaderboard and positive need data from a file")
        if self.labels is not None and self.task == "binary" and not set(self.labels) <= {0, 1}:
            raise ValueError('labels must be 0 and 1, unless task is "multiclass" or "regression"')
        if self.models and not self.predictions:
            raise ValueError('models names the columns of a predictions file; add predictions = "predictions.csv"')
        if len({name_key(name) for name in (*self.models, "id", "score")}) < len(self.models) + 2:
            raise ValueError('each of the models needs a name of its own, other than "id" and "score"')
        if self.labels is None and (self.scores is not None or self.splits is not None or self.features):
            raise ValueError("scores, splits and features go with labels")
        columns: dict[str, Sized] = {
            **self.inline_scores,
            **self.features,
            **({"splits": self.splits} if self.splits else {}),
        }
        for name, column in columns.items():
            if len(column) != len(self.labels or ()):
                raise ValueError(f"there are {len(self.labels or ())} labels but {len(column)} values in {name}")
        if (cells := self.cells) is not None and (min(cells) < 0 or not cells.rows):
            raise ValueError(f"these numbers cannot all be true: they give TP, FP, FN and TN of {tuple(cells)}")
        return self

    @model_validator(mode="after")
    def _fits_its_task(self) -> "DataSpec":
        outputs = TASKS[self.task].outputs
        if self.output not in (None, *outputs):
            raise ValueError(f'output is "{self.output}"; {self.task} data takes {listed(outputs, "or")}')
        if self.task != "binary" and (self.counts or self.given or self.positive is not None):
            raise ValueError("counts, given and positive are for binary data; a question can name a positive class")
        if self.classes and (
            self.task != "multiclass" or len(set(map(name_key, self.class_names))) < len(self.classes)
        ):
            raise ValueError('classes lists the different classes of data whose task is "multiclass"')
        return self

    @model_validator(mode="after")
    def _has_one_way_to_split(self) -> "DataSpec":
        if (self.own_split or self.in_order) and not self.is_table:
            raise ValueError("own_split and in_order need data from a file")
        if self.predict and not self.predictions:
            raise ValueError('predict says which rows to predict; add predictions = "predictions.csv"')
        if self.own_split and (self.sealed or self.leaderboard or self.reveal or self.solution or self.in_order):
            raise ValueError(
                "with own_split students hold every label, so it takes no sealed, leaderboard, reveal or in_order"
            )
        if self.sizes and not self.own_split:
            raise ValueError("sizes goes with own_split = true")
        if unknown := [split for split in self.sizes if split not in OWN_SPLITS]:
            raise ValueError(f'sizes has "{unknown[0]}". {suggestion(unknown[0], OWN_SPLITS)}')
        if sum(size for size in self.sizes.values() if size < 1) > 1 + 1e-9:
            raise ValueError("the shares in sizes add up to more than 1")
        return self

    @property
    def class_names(self) -> list[str]:
        return list(map(str, self.classes))

    @property
    def stated_output(self) -> Output:
        return self.output or TASKS[self.task].outputs[0]

    @property
    def inline_columns(self) -> dict[str, Sequence[object]]:
        """The inline rows, as the columns of a table."""
        splits: dict[str, Sequence[object]] = {"split": self.splits} if self.splits else {}
        return {**splits, **self.features, "label": self.labels or [], **self.inline_scores}

    @property
    def is_table(self) -> bool:
        return bool(self.file or self.train)

    @property
    def fixtures(self) -> list[str]:
        return [name for name in (self.file, self.train, self.test, self.solution) if name]

    @property
    def inline_scores(self) -> dict[str, Column]:
        return {"score": self.scores} if isinstance(self.scores, list) else self.scores or {}

    @property
    def cells(self) -> Counts | None:
        if given := self.given:
            fp = given.alerts - given.caught
            return Counts(given.caught, fp, given.positives - given.caught, given.rows - given.positives - fp)
        return Counts(self.counts.tp, self.counts.fp, self.counts.fn, self.counts.tn) if self.counts else None

    def with_cells(self, cells: Counts) -> "DataSpec":
        if self.counts:
            return self.model_copy(update={"counts": Cells(**cells._asdict())})
        totals = Totals(rows=cells.rows, positives=cells.positives, alerts=cells.alerts, caught=cells.tp)
        return self.model_copy(update={"given": totals})


class AssignmentSpec(Schema):
    title: str = Field(min_length=1, description="The heading of the handout.")
    intro: str = Field(default="", description="Markdown for the top of the handout.")
    variants: bool = Field(default=False, description="Give each student their own numbers or data.")
    data: dict[DataName, DataSpec] = Field(
        default_factory=dict, description="By a name of your choice: each set of data."
    )
    question: list[dict[str, Any]] = Field(min_length=1, description="The questions, in order.")
