"""Reads a predictions file into score columns that line up with the fixture's rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from grader.model.data import Dataset, Floats, Ints
from grader.model.errors import UnreadableError
from grader.model.report import Finding
from grader.model.schema import Schema
from grader.model.text import counted, excerpt, listed, printable
from grader.reading.columns import as_labels, id_column, is_index, known_names, score_column
from grader.reading.table import Table, filled, read_table

MAIN = "score"
"""The name of the one column of an ordinary predictions file, whatever the student called it."""
_EXAMPLES = 3
_USE_PROBA = "Use model.predict_proba(X)[:, 1]"


class PredictionRow(Schema):
    """One row of `predictions.csv`. The file itself is checked a column at a time."""

    id: str = Field(description="The row's id in the data.")
    probability: float = Field(ge=0, le=1, description="Of the positive class. Some assignments take a score or label.")


@dataclass(frozen=True, eq=False)
class Request:
    """A predictions file that an assignment asks for."""

    file: str
    data: Dataset
    rows: Ints
    """The fixture's rows that need a prediction."""
    columns: tuple[str, ...] = ()
    """The names of its score columns, where it has more than the main model's."""


class _Reader:
    def __init__(self, table: Table, request: Request, file: str, findings: list[Finding]) -> None:
        self.table, self.request, self.data = table, request, request.data
        self.file, self.findings, self.usable = printable(file), findings, True

    def note(self, code: str, message: str, hint: str = "", line: int | None = None) -> None:
        self.findings.append(Finding(code=code, message=message, hint=hint, file=self.file, line=line))

    def fault(self, code: str, message: str, hint: str, line: int | None = None) -> None:
        self.usable = False
        self.note(code, message, hint, line)

    def cite(self, rows: Ints, column: int) -> tuple[str, int]:
        """Quote the first few of these rows, and give the line of the first."""
        cells, lines = self.table.columns[column], self.table.lines
        first = [f"{excerpt(cells[int(row)].as_py())} on line {lines[row]}" for row in rows[:_EXAMPLES]]
        return ", ".join(first) + (", …" if len(rows) > _EXAMPLES else ""), int(lines[rows[0]])

    def join(self) -> tuple[int, Ints]:
        """Find the ids, and report those that are missing or unknown."""
        needed = self.request.rows
        column, places, respelled = id_column(self.table, self.data, needed)
        if respelled:
            self.note(
                "id-spelling", "Some ids differ from the data's in case, spaces or number format, and were matched."
            )
        present = np.zeros(len(self.data.ids) + 1, dtype=bool)
        present[places] = True
        missing = needed[~present[needed]]
        if len(missing):
            self._report_missing(missing, present)
        if present[-1]:
            unknown = (places < 0).nonzero()[0]
            examples, line = self.cite(unknown, column)
            self.note(
                "unknown-ids",
                f"Ignored {counted(len(unknown), 'row')} whose id is not in the data: {examples}.",
                "",
                line,
            )
        return column, places

    def _report_missing(self, missing: Ints, present: Any) -> None:
        needed, train = self.request.rows, self.data.splits.get("train", missing[:0])
        message = f"{len(missing):,} of the {len(needed):,} rows that need a prediction have none"
        if not self.request.columns and 10 * len(missing) > len(needed) and 10 * present[train].sum() > len(self.table):
            hint = "It looks as if the data was split afresh. Use the supplied split, not train_test_split."
            self.fault("own-split", f"{message}, while training rows do.", hint)
            return
        absent = [name for name, rows in self.data.splits.items() if name != "train" and not present[rows].any()]
        examples = listed([excerpt(self.data.ids[int(row)].as_py()) for row in missing[:_EXAMPLES]])
        hint = f"Nothing is there for {listed(absent)}. " if absent and not self.request.columns else ""
        self.fault(
            "missing-ids", f"{message}, such as {examples}.", f"{hint}Predict every row that the template lists."
        )

    def scores(self, column: int, ids: int, places: Ints) -> Floats:
        """Read one column in the fixture's order, and report every bad value in it."""
        is_label = self.data.output == "label"
        values = as_labels(self.table, column, self.data) if is_label else self.table.numbers(column)
        aligned = np.full(len(self.data.ids) + 1, np.nan)  # Unknown ids land in the last place.
        aligned[places] = values
        needed = aligned[self.request.rows]
        low, high = needed.min(), needed.max()
        bounds = (-1e300, 1e300) if self.data.output == "score" else (0, 1)
        if not bounds[0] <= low <= high <= bounds[1]:
            self._report_values(column, values, np.isin(places, self.request.rows), bounds)
        elif not is_label and not self.request.columns:
            self._check_is_a_model(needed, low, high)
        clashes = (aligned[places] != values).nonzero()[0]
        clashes = (
            clashes[np.isin(places[clashes], self.request.rows) & ~np.isnan(values[clashes])]
            if len(clashes)
            else clashes
        )
        if len(clashes):
            examples, line = self.cite(clashes, ids)
            message = f"Found {counted(len(clashes), 'repeated id')} with another prediction further down: {examples}."
            self.fault(
                "repeated-ids", message, "Give each id once. Write the file afresh and do not append to it.", line
            )
        return aligned[:-1]

    def _report_values(self, column: int, values: Floats, is_needed: Any, bounds: tuple[float, float]) -> None:
        unread = (np.isnan(values) & is_needed).nonzero()[0]
        outside = (((values < bounds[0]) | (values > bounds[1])) & is_needed).nonzero()[0]
        if len(unread) and not filled(self.table.columns[column]).any():
            self.fault("no-predictions", "The predictions have not been filled in.", "Save your model's output here.")
        elif len(unread):
            examples, line = self.cite(unread, column)
            if self.data.output == "label":
                hint = f"Write {listed(self.data.classes, 'or')} for each row."
                self.fault("not-a-label", f"Found no label in {counted(len(unread), 'row')}: {examples}.", hint, line)
            elif not np.isnan(as_labels(self.table, column, self.data)[unread]).any():
                self.fault(
                    "labels-not-scores", f"These are class labels: {examples}.", f"{_USE_PROBA}, not predict(X).", line
                )
            else:
                hint = "Give each row one plain number. Blanks often come from assigning a Series with another index."
                self.fault("not-a-number", f"Found no number in {counted(len(unread), 'row')}: {examples}.", hint, line)
        if len(outside):
            examples, line = self.cite(outside, column)
            if self.data.output == "score":
                self.fault("not-a-number", f"Found infinite scores: {examples}.", "Give each row a finite score.", line)
                return
            hint = f"Negative values look like logits. {_USE_PROBA}, not decision_function(X)."
            if values[outside].min() > 0:
                hint = "If these are percentages, divide them by 100."
            message = f"A probability lies between 0 and 1, but {counted(len(outside), 'value')} did not: {examples}."
            self.fault("not-a-probability", message, hint, line)

    def _check_is_a_model(self, scores: Floats, low: float, high: float) -> None:
        if self.data.output != "probability" or len(scores) < 2:
            return
        if low == high:
            hint = "A constant ranks no row above another. Hand in a fitted model's probabilities."
            self.fault("constant-scores", f"Every prediction is {low:g}.", hint)
        elif low == 0 and high == 1 and np.isin(scores, (0, 1)).all():
            hint = f"{_USE_PROBA}, not predict(X). An unpruned tree also gives only 0 and 1: limit its depth."
            self.fault("labels-not-scores", "Every prediction is 0 or 1: these are labels, not probabilities.", hint)

    def read(self) -> dict[str, Floats]:
        table = self.table
        for code, message in table.assumed:
            self.note(code, message)
        if not len(table):
            raise UnreadableError("empty-file", "The table has no rows.", "Save it again with your predictions in it.")
        ids, places = self.join()
        if not self.request.columns:
            column = score_column(table, ids, self.data)
            if any(table.header) and is_index(table.header[0]) and column != 0:
                use = "was taken as the ids" if ids == 0 else "was dropped"
                self.note("index-column", f"The first column is a row index, and {use}.", "", 1)
            if sum(not is_index(heading) for heading in table.header) > 2:
                self.note("score-column", f"The column {excerpt(table.header[column])} was taken as the predictions.")
            if any("," in text for text in table.columns[column][:5].to_pylist()):
                self.note("decimal-comma", "Commas in the numbers were taken as decimal marks.")
            return {MAIN: self.scores(column, ids, places)}
        found = {name: table.find(name) for name in self.request.columns}
        if absent := [name for name, column in found.items() if column is None]:
            self.fault("no-score-column", f"There is no column for {listed(absent)}.", "Use the template's header.")
        return {name: self.scores(column, ids, places) for name, column in found.items() if column is not None}


def is_template(content: bytes, request: Request) -> bool:
    """Tell whether a predictions file holds nothing but ids."""
    try:
        table = read_table(content, known_names(request.data.header, request.columns))
    except UnreadableError as error:
        return error.code == "empty-file"
    return len(table.columns) > 1 and not any(filled(column).any() for column in table.columns[1:])


def read_predictions(content: bytes, request: Request, file: str, findings: list[Finding]) -> dict[str, Floats] | None:
    """Give the score columns, with NaN for rows that have none, or `None` if the file is unusable."""
    reader = _Reader(read_table(content, known_names(request.data.header, request.columns)), request, file, findings)
    columns = reader.read()
    return columns if reader.usable else None
