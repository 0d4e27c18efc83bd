"""Reads a predictions file into score columns that line up with the fixture's rows."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from grader.model.data import WHOLE, Bools, Dataset, Floats, Ints
from grader.model.errors import UnreadableError
from grader.model.report import Finding
from grader.model.schema import Schema
from grader.model.text import counted, excerpt, listed, printable
from grader.reading import causes
from grader.reading.classes import as_labels
from grader.reading.columns import OutputFinder, id_column, is_index, known_names
from grader.reading.names import ambiguous_name, choose, number_named
from grader.reading.table import Table, filled, read_table

MAIN = "score"
"""The name of the one column of an ordinary predictions file, whatever the student called it."""
_EXAMPLES = 3
ROUNDING_ERROR = 1e-4
"""How far past 0 or 1 a probability may lie, and still be clipped."""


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
    enough: Ints | None = None
    """Fewer rows that will do, if the file has none of the others."""


class _Reader:
    """Reads one table. A row that is missing or at fault gets NaN, which blocks only what needs that row."""

    def __init__(self, table: Table, request: Request, file: str, findings: list[Finding]) -> None:
        self.table, self.request, self.data = table, request, request.data
        self.file, self.findings = printable(file), findings

    def note(self, code: str, message: str, hint: str = "", line: int | None = None) -> None:
        if (finding := Finding(code=code, message=message, hint=hint, file=self.file, line=line)) not in self.findings:
            self.findings.append(finding)

    def cell(self, row: int, column: int) -> str:
        return str(self.table.columns[column][int(row)].as_py())

    def cite(self, rows: Ints, column: int) -> tuple[str, int]:
        """Quote the first few of these rows, and give the line of the first."""
        lines = self.table.lines
        first = [f"{excerpt(self.cell(row, column))} on line {lines[row]}" for row in rows[:_EXAMPLES]]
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
        enough = self.request.enough
        if enough is not None and not present[np.setdiff1d(needed, enough)].any():
            self.note("training-rows-only", "Only training rows are here, so each fold was scored on those.")
            self.request, needed = replace(self.request, rows=enough), enough
        missing = needed[~present[needed]]
        if len(missing):
            self._report_missing(missing, present, column, places)
        if present[-1]:
            unknown = (places < 0).nonzero()[0]
            examples, line = self.cite(unknown, column)
            message = f"Ignored {counted(len(unknown), 'row')} whose id is not in the data: {examples}."
            self.note("unknown-ids", message, "", line)
        return column, places

    def _report_missing(self, missing: Ints, present: Bools, column: int, places: Ints) -> None:
        needed, splits = self.request.rows, self.data.splits
        message = f"{len(missing):,} of the {len(needed):,} rows that need a prediction have none"
        hint = causes.of_ids(self.table, column, places, self.data)
        partial = [name for name, rows in splits.items() if 0 < present[rows].sum() < len(rows)]
        is_resplit = "train" in partial and len(partial) > 1 and 10 * present[splits["train"]].sum() > len(self.table)
        if is_resplit and not hint and not self.request.columns and 10 * len(missing) > len(needed):
            hint = "It looks as if the data was split afresh. Use the supplied split, not train_test_split."
            self.note("own-split", f"{message}, while training rows do.", hint)
            return
        absent = [name for name, rows in splits.items() if np.isin(rows, missing).all()]
        if not hint:
            hint = f"Nothing is there for {listed(absent)}. " if absent and WHOLE not in absent else ""
            hint += "Predict every row that the template lists."
        examples = listed([excerpt(self.data.ids[int(row)].as_py()) for row in missing[:_EXAMPLES]])
        self.note("missing-ids", f"{message}, such as {examples}.", hint)

    def scores(self, column: int, ids: int, places: Ints) -> Floats:
        """Read one column in the fixture's order, and report every bad value in it."""
        is_label = self.data.output == "label"
        values = as_labels(self.table, column, self.data) if is_label else self.table.numbers(column)
        low, high = (-1e300, 1e300) if self.data.output == "score" else (0, 1)
        if not low <= values.min() <= values.max() <= high:
            values = self._without_faults(column, values, np.isin(places, self.request.rows), low, high)
        aligned = np.full(len(self.data.ids) + 1, np.nan)  # Unknown ids land in the last place.
        is_number = ~np.isnan(values)
        aligned[places[is_number]] = values[is_number]
        clashes = (is_number & (aligned[places] != values)).nonzero()[0]
        if len(clashes) and len(clashes := clashes[np.isin(places[clashes], self.request.rows)]):
            examples, line = self.cite(clashes, ids)
            message = f"Found {counted(len(clashes), 'repeated id')} with another prediction further down: {examples}."
            self.note(
                "repeated-ids", message, "Give each id once. Write the file afresh and do not append to it.", line
            )
            aligned[places[clashes]] = np.nan
        return aligned[:-1]

    def _without_faults(self, column: int, values: Floats, is_needed: Bools, low: float, high: float) -> Floats:
        """Report the values that are not in range, and give NaN in their place. Rounding error is clipped."""
        excess = np.maximum(low - values, values - high)
        unread = (np.isnan(values) & is_needed).nonzero()[0]
        clipped = ((excess > 0) & (excess <= ROUNDING_ERROR) & is_needed).nonzero()[0]
        outside = ((excess > ROUNDING_ERROR) & is_needed).nonzero()[0]
        if len(unread) and not filled(self.table.columns[column])[is_needed].any():
            self.note("no-predictions", "The predictions have not been filled in.", "Save your model's output here.")
        elif len(unread):
            self._report_unread(column, unread)
        if len(outside):
            examples, line = self.cite(outside, column)
            if self.data.output == "score":
                self.note("not-a-number", f"Found infinite scores: {examples}.", "Give each row a finite score.", line)
            else:
                message = f"A probability lies between 0 and 1, but {counted(len(outside), 'value')} did not"
                self.note("not-a-probability", f"{message}: {examples}.", causes.of_range(values[is_needed]), line)
        elif len(clipped):
            examples, line = self.cite(clipped, column)
            message = f"Clipped {counted(len(clipped), 'value')} that rounding error had taken past 0 or 1: {examples}."
            self.note("clipped", message, "", line)
        return np.where(excess > ROUNDING_ERROR, np.nan, values.clip(low, high))

    def _report_unread(self, column: int, unread: Ints) -> None:
        (examples, line), rows = self.cite(unread, column), counted(len(unread), "row")
        first = self.cell(unread[0], column)
        if self.data.output == "label":
            self.note("not-a-label", f"Found no label in {rows}: {examples}.", causes.of_label(first, self.data), line)
        elif not np.isnan(as_labels(self.table, column, self.data)[unread]).any():
            hint = f"{causes.USE_PROBA}, not predict(X)."
            self.note("labels-not-scores", f"These are class labels: {examples}.", hint, line)
        else:
            self.note("not-a-number", f"Found no number in {rows}: {examples}.", causes.of_cell(first), line)

    def _is_a_model(self, scores: Floats) -> bool:
        scores = scores[~np.isnan(scores)]
        if self.data.output != "probability" or len(scores) < 2:
            return True
        low, high = scores.min(), scores.max()
        if low == high:
            hint = "A constant ranks no row above another. Hand in a fitted model's probabilities."
            self.note("constant-scores", f"Every prediction is {low:g}.", hint)
            return False
        if low == 0 and high == 1 and np.isin(scores, (0, 1)).all():
            hint = f"{causes.USE_PROBA}, not predict(X). An unpruned tree also gives only 0 and 1: limit its depth."
            self.note("labels-not-scores", "Every prediction is 0 or 1: these are labels, not probabilities.", hint)
            return False
        return True

    def _read_main(self, ids: int, places: Ints) -> dict[str, Floats] | None:
        table = self.table
        column = OutputFinder(table, ids, places, self.data).find()
        if any(table.header) and is_index(table.header[0]) and column != 0:
            use = "was taken as the ids" if ids == 0 else "was dropped"
            self.note("index-column", f"The first column is a row index, and {use}.", "", 1)
        if sum(not is_index(heading) for heading in table.header) > 2:
            self.note("score-column", f"The column {excerpt(table.header[column])} was taken as the predictions.")
        scores = self.scores(column, ids, places)
        needed = scores[self.request.rows]
        if np.isnan(needed).any() and all(np.isnan(scores[rows]).any() for rows in self._splits_to_predict()):
            return None
        if any("," in text for text in table.columns[column][:5].to_pylist()):
            self.note("decimal-comma", "Commas in the numbers were taken as decimal marks.")
        return {MAIN: scores} if self._is_a_model(needed) else None

    def _splits_to_predict(self) -> list[Ints]:
        return [rows for name, rows in self.data.splits.items() if name != "train"]

    def _candidate_column(self, name: str) -> int | None:
        """Find a candidate's column. Tools respell a name that is a number, and R puts an X before it."""
        if (found := self.table.find(name)) is not None or (number := number_named(name)) is None:
            return found
        others = [heading for heading in self.table.header if heading not in self.request.columns]
        equal = [heading for heading in others if number_named(heading.removeprefix("X").replace("e.", "e-")) == number]
        heading = choose([equal], lambda headings: ambiguous_name(name, headings))
        return None if heading is None else self.table.find(heading)

    def _read_candidates(self, ids: int, places: Ints) -> dict[str, Floats] | None:
        found = {name: self._candidate_column(name) for name in self.request.columns}
        for name, column in found.items():
            # With the candidates a-b and ab, the column of one must not stand in for the other.
            if column is not None and self.table.header[column] != name and list(found.values()).count(column) > 1:
                raise ambiguous_name(self.table.header[column], [other for other in found if found[other] == column])
        if absent := [name for name, column in found.items() if column is None]:
            self.note("no-score-column", f"There is no column for {listed(absent)}.", "Use the template's header.")
        columns = {name: self.scores(column, ids, places) for name, column in found.items() if column is not None}
        is_whole = not absent and not any(np.isnan(scores[self.request.rows]).any() for scores in columns.values())
        return columns if is_whole else None

    def read(self) -> dict[str, Floats] | None:
        for code, message in self.table.assumed:
            self.note(code, message)
        if not len(self.table):
            raise UnreadableError("empty-file", "The table has no rows.", "Save it again with your predictions in it.")
        ids, places = self.join()
        return self._read_candidates(ids, places) if self.request.columns else self._read_main(ids, places)


def _table(content: bytes, request: Request) -> Table:
    return read_table(content, known_names(request.data.header, request.columns))


def is_template(content: bytes, request: Request) -> bool:
    """Tell whether a predictions file holds nothing but ids."""
    try:
        table = _table(content, request)
    except UnreadableError as error:
        return error.code == "empty-file"
    return len(table.columns) > 1 and not any(filled(column).any() for column in table.columns[1:])


def fits(content: bytes, request: Request) -> bool:
    """Tell whether a table with an unrelated name could be these predictions, and is no copy of the data."""
    table = _table(content, request)
    if request.columns:
        return any(table.find(name) is not None for name in request.columns)
    if len(table.header) > 2 and set(table.header) <= {"", *request.data.header}:
        return False
    try:
        return bool(np.isin(id_column(table, request.data, request.rows)[1], request.rows).any())
    except UnreadableError:
        return len(table) == len(request.rows)  # Then the refusal can say that it lacks its ids.


def read_predictions(content: bytes, request: Request, file: str, findings: list[Finding]) -> dict[str, Floats] | None:
    """Give the score columns, with NaN for rows that have none, or `None` if no split has all of its rows."""
    return _Reader(_table(content, request), request, file, findings).read()
