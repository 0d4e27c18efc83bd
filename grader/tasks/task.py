"""What the rest of the grader asks of a task, such as binary classification."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from grader.records.data import Bools, Dataset, Floats, Ints

if TYPE_CHECKING:
    from grader.reading.predictions import JoinedTable
    from grader.reading.table import Table  # Loads pyarrow, which many runs do not need.


class Labels(NamedTuple):
    classes: tuple[str, str]
    """As the fixture spells them."""
    by_split: dict[str, Bools]


class Task(Protocol):
    def read_labels(
        self, table: "Table", column: int, positive: object, splits: Mapping[str, Ints], open_rows: Ints
    ) -> Labels:
        """Read a fixture's labels for these splits. Only `open_rows` may decide how a class is spelled."""

    def read_predictions(self, joined: "JoinedTable") -> dict[str, Floats] | None:
        """Read a student's table, whose ids have been found. Give `None` if no split has all of its rows."""

    def describe_labels(self, data: Dataset) -> str:
        """Finish the handout's sentence "The label is `y`: …"."""

    def describe_predictions(self, data: Dataset) -> str:
        """Tell students what to hand in."""

    def metric_synonyms(self) -> Mapping[str, list[str]]:
        """List the metrics that a question can ask for, each with its other names."""

    def lessons(self) -> Mapping[str, str]:
        """Give the lesson behind each known mistake, by its code."""
