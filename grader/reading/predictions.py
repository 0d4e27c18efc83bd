"""Joins a predictions file to the fixture's rows."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from pydantic import Field

from grader.reading.arrow import filled, take
from grader.reading.columns import ID_NAMES, id_column, known_names, without_ids
from grader.reading.ids import IdIndex
from grader.reading.names import name_key
from grader.reading.own_rows import divider_columns, layers_of
from grader.reading.table import Table, read_table
from grader.records.data import DIVISION, WHOLE, Bools, Dataset, Floats, Ints, PredictionsFile, layered
from grader.records.errors import UnreadableError
from grader.records.report import Finding
from grader.records.schema import Schema
from grader.records.text import counted, excerpt, listed, printable

_EXAMPLES = 3


class PredictionRow(Schema):
    """One row of `predictions.csv`. The file itself is checked a column at a time."""

    id: str = Field(description="The row's id in the data.")
    probability: float = Field(ge=0, le=1, description="Of the positive class. Some assignments take a score or label.")


class JoinedTable:
    """A student's table, with each row's place in the fixture. What its other columns mean is for a task to say."""

    def __init__(
        self, table: Table, wanted: PredictionsFile, index: IdIndex, file: str, findings: list[Finding]
    ) -> None:
        self.table, self.wanted, self.data, self._index = table, wanted, wanted.data, index
        self.file, self.findings = printable(file), findings
        for code, message in table.assumed:
            self.note(code, message)
        if not len(table):
            raise UnreadableError("empty-file", "The table has no rows.", "Save it again with your predictions in it.")
        self.ids, self.places, self.has_repeats = self._join()

    def _add_ids_by_order(self) -> tuple[int, Ints, bool]:
        rows = self.wanted.rows
        table = without_ids(self.table, (len(rows), self.data.size), self.data.classes)
        if len(table) not in (len(rows), self.data.size):
            message = f"There are no ids, and {counted(len(table), 'row')} where {len(rows):,} are needed."
            raise UnreadableError(
                "wrong-length", message, "Give one prediction for each row of the template, in its order."
            )
        message = "There are no ids, so the rows were taken to be in the data's own order, and not split by split."
        self.note("in-order", message)
        places = rows if len(table) == len(rows) else np.arange(len(table))
        header = (*table.header, "id" if any(table.header) else "")
        self.table = replace(table, header=header, columns=(*table.columns, take(self.data.ids, places)))
        return len(table.header), places, False

    def _find_ids(self) -> tuple[int, Ints, bool]:
        if self.data.in_order and len(self.table.header) == 1:
            return self._add_ids_by_order()
        try:
            column, places, respelled = id_column(self.table, self._index, self.wanted.rows)
        except UnreadableError as error:
            is_named = self.table.find(*ID_NAMES, self.data.header[0]) is not None
            if not self.data.in_order or is_named or error.code not in ("no-id-column", "several-columns"):
                raise
            return self._add_ids_by_order()
        is_named = name_key(self.table.header[column]) in {*ID_NAMES, name_key(self.data.header[0])}
        are_numbers = self.data.in_order and not np.isnan(self.table.numbers(column)).any()
        if are_numbers and not is_named and not np.isin(self.wanted.rows, places).all():
            return self._add_ids_by_order()  # Whole numbers that only happen to be ids.
        return column, places, respelled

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

    def _join(self) -> tuple[int, Ints, bool]:
        """Find the ids, and report those that are missing or unknown. Tell too whether two rows share a place."""
        needed = self.wanted.rows
        column, places, respelled = self._find_ids()
        if respelled:
            self.note(
                "id-spelling", "Some ids differ from the data's in case, spaces or number format, and were matched."
            )
        present = np.zeros(len(self.data.ids) + 1, dtype=bool)
        present[places] = True
        enough = self.wanted.enough
        if enough is not None and not present[np.setdiff1d(needed, enough)].any():
            self.note("training-rows-only", "Only training rows are here, so each fold was scored on those.")
            self.wanted, needed = replace(self.wanted, rows=enough), enough
        missing = needed[~present[needed]]
        if len(missing):
            self._report_missing(missing, present, column, places)
        if present[-1]:
            unknown = (places < 0).nonzero()[0]
            examples, line = self.cite(unknown, column)
            message = f"Ignored {counted(len(unknown), 'row')} whose id is not in the data: {examples}."
            self.note("unknown-ids", message, "", line)
        return column, places, int(np.count_nonzero(present)) < len(places)

    def _report_missing(self, missing: Ints, present: Bools, column: int, places: Ints) -> None:
        needed, splits = self.wanted.rows, self.data.splits
        message = (
            f"{len(missing):,} of the {len(needed):,} rows that need a prediction "
            f"{'has' if len(missing) == 1 else 'have'} none"
        )
        hint = _cause_of_ids(self.table, column, places, self.data)
        partial = [name for name, rows in splits.items() if 0 < present[rows].sum() < len(rows)]
        is_resplit = "train" in partial and len(partial) > 1 and 10 * present[splits["train"]].sum() > len(self.table)
        if (
            is_resplit
            and not (hint or self.data.own_split or self.data.predict)
            and not self.wanted.columns
            and 10 * len(missing) > len(needed)
        ):
            hint = "It looks as if the data was split afresh. Use the supplied split, not train_test_split."
            self.note("own-split", f"{message}, while some training rows have one.", hint)
            return
        absent = [name for name, rows in splits.items() if len(rows) and np.isin(rows, missing).all()]
        if not hint:
            hint = f"There are no predictions for the {listed(absent)} rows. " if absent and WHOLE not in absent else ""
            hint += "Predict every row that the template lists."
        examples = listed([excerpt(self.data.ids[int(row)].as_py()) for row in missing[:_EXAMPLES]])
        self.note("missing-ids", f"{message}, such as {examples}.", hint)


def _cause_of_ids(table: Table, column: int, places: Ints, data: Dataset) -> str:
    """Explain missing ids by those that the table has in their place. Without a sign of a cause, give nothing."""
    unknown = (places < 0).nonzero()[0]
    starts_a_count = len(table) > 2 and places[0] != 0 and table.take(np.arange(3)).numbers(column)[0] in (0, 1)
    if starts_a_count and (np.diff(table.numbers(column)) == 1).all():
        return f'These ids only count the rows. Take them from the data\'s column "{data.header[0]}".'
    text = table.columns[column][int(unknown[0])].as_py() if len(unknown) else ""
    if re.fullmatch(r"\d([.,]\d+)?e\+\d+", text, re.IGNORECASE):
        return "Long ids were rounded to a few digits, as spreadsheets and floats do. Keep them as text."
    if text.lower().startswith(("tensor(", "tf.tensor(", "b'", "[", "(")):
        return "The ids were printed from tensors, bytes or lists. Convert them first, with .tolist() or .decode()."
    if 2 * len(unknown) > len(table):
        return f"The ids here are not the data's, which look like {excerpt(data.ids[0].as_py())}. Copy them unchanged."
    return ""


class PredictionsReader:
    """Reads one wanted file for any number of students. `read_output` is its task's."""

    def __init__(self, wanted: PredictionsFile, read_output: Callable[[JoinedTable], dict[str, Floats] | None]) -> None:
        self.wanted, self._read_output, self._index = wanted, read_output, IdIndex(wanted.data)

    def _table(self, content: bytes) -> Table:
        return read_table(content, known_names(self.wanted.data.header, self.wanted.columns))

    def is_template(self, content: bytes) -> bool:
        """Tell whether a predictions file holds nothing but ids."""
        try:
            table = self._table(content)
        except UnreadableError as error:
            return error.code == "empty-file"
        given = [0, *(divider_columns(table, self.wanted) if self.wanted.repeats else ())]
        to_fill = [column for place, column in enumerate(table.columns) if place not in given]
        return bool(to_fill) and not any(filled(column).any() for column in to_fill)

    def fits(self, content: bytes) -> bool:
        """Tell whether a table with an unrelated name could be these predictions, and is no copy of the data."""
        table, wanted = self._table(content), self.wanted
        if wanted.columns:
            return any(
                table.find(name, *(f"{name}_{each}" for each in wanted.data.classes)) is not None
                for name in wanted.columns
            )
        if len(table.header) > 2 and set(table.header) <= {"", *wanted.data.header}:
            return False
        try:
            return bool(np.isin(id_column(table, self._index, wanted.rows)[1], wanted.rows).any())
        except UnreadableError:
            return len(table) == len(wanted.rows)  # Then the refusal can say that it lacks its ids.

    def read(self, content: bytes, file: str, findings: list[Finding]) -> dict[str, Floats] | None:
        """Give the score columns, with NaN for rows that have none, or `None` if no split has all of its rows."""
        table = self._table(content)
        if not self.wanted.divider or not len(table):
            return self._read_output(JoinedTable(table, self.wanted, self._index, file, findings))
        places, columns = id_column(table, self._index, self.wanted.rows[:0])[1], dict[str, Floats]()
        for number, (part, wanted, division) in enumerate(layers_of(table, places, self.wanted)):
            if (found := self._read_output(JoinedTable(part, wanted, self._index, file, findings))) is None:
                return None
            found |= {} if division is None else {DIVISION: division}
            columns |= {layered(name, number): column for name, column in found.items()}
        return columns
