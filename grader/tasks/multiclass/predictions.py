"""Reads a model's predicted classes, or its probability of each class."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from grader.reading.columns import column_names, is_index
from grader.reading.names import canonical_id, choose, name_key, number_named
from grader.records.data import Floats, Ints
from grader.records.errors import NotAModelError, UnreadableError
from grader.records.text import counted, excerpt, listed
from grader.tasks.binary.classes import class_names
from grader.tasks.multiclass.classes import as_classes, model_columns
from grader.tasks.output_reader import OutputReader

_SUM_ERROR = 0.006
"""For each class: what rounding to two decimals can add to a row's sum."""


class MulticlassReader(OutputReader):
    def _ranks(self, name: str) -> Iterator[list[int]]:
        """List the columns that could be for a class. The first rank nearly always decides."""
        header, as_id, key = self.table.header, canonical_id(name), name_key(name)
        others = [column for column, heading in enumerate(header) if column != self.ids and heading]
        yield [column for column in others if header[column] == name]
        yield [column for column in others if self._as_ids[column] == as_id]
        yield [column for column in others if name_key(header[column]) == key]
        yield [column for column, names in self._classes_named.items() if key in names]
        # R calls the class 1 "X1", as a feature may be called too.
        yield [column for column in others if header[column] == f"X{name}"]

    @cached_property
    def _as_ids(self) -> list[str]:
        return list(map(canonical_id, self.table.header))

    @cached_property
    def _classes_named(self) -> dict[int, Collection[str]]:
        return {column: class_names(self.table.header[column]) for column in self.added_columns()}

    def _class_column(self, name: str) -> int | None:
        table = self.table
        return choose(
            map(table.distinct, self._ranks(name)),
            lambda columns: UnreadableError(
                "several-columns",
                f"The columns {column_names(table, columns)} could each be for {excerpt(name)}.",
                "Keep one of them.",
            ),
        )

    def _class_columns(self) -> list[int] | None:
        found = [self._class_column(name) for name in self.data.classes]
        columns = [column for column in found if column is not None]
        return columns if len(set(columns)) == len(found) else None

    def _missing_columns(self) -> UnreadableError:
        absent = [name for name in self.data.classes if self._class_column(name) is None] or self.data.classes
        hint = (
            "Give each class a column under its own name: pd.DataFrame(model.predict_proba(X), columns=model.classes_)."
        )
        if sum(not is_index(heading) for heading in self.table.header) <= 2 and len(self.table.header) <= 3:
            return UnreadableError(
                "labels-not-scores", "There is one column, and each class needs its probability.", hint
            )
        return UnreadableError(
            "no-score-column", f"There is no column for {listed(map(excerpt, absent), most=5)}.", hint
        )

    def _probabilities(self, columns: list[int]) -> Floats:
        table = np.column_stack([self.checked(column, self.table.numbers(column), (0, 1)) for column in columns])
        is_off = np.abs(table.sum(axis=1) - 1) > min(0.05, _SUM_ERROR * len(columns))
        rows = is_off[self.places].nonzero()[0]
        if len(rows) and len(rows := rows[np.isin(self.places[rows], self.wanted.rows)]):
            examples, line = self.joined.cite(rows, self.ids)
            message = f"The probabilities of {counted(len(rows), 'row')} do not add up to 1: {examples}."
            hint = "Use predict_proba(X), or a softmax over the classes and not a sigmoid for each."
            self.joined.note("not-a-distribution", message, hint, line)
        table[is_off] = np.nan
        return table

    def _in_the_wanted_form(self, columns: list[int]) -> Floats:
        table = self._probabilities(columns)
        return (
            np.where(np.isnan(table).any(axis=1), np.nan, table.argmax(axis=1))
            if self.data.output == "label"
            else table
        )

    def read_main(self) -> Floats:
        columns = self._class_columns()
        if self.data.output != "label" and columns is None:
            raise self._missing_columns()
        added = [column for column in self.added_columns() if column not in (columns or ())]
        if columns and (self.data.output != "label" or not added):
            return self._in_the_wanted_form(columns)
        return super().read_main()

    def read_model(self, name: str) -> Floats | None:
        labels = super().read_model(name) if self.data.output == "label" else None
        columns = model_columns(self.table, name, self.data.classes) if labels is None else None
        return self._in_the_wanted_form(columns) if columns else labels

    def read_column(self, column: int) -> Floats:
        return self.checked(column, as_classes(self.table, column, self.data.classes), (0, len(self.data.classes)))

    def report_unread(self, column: int, unread: Ints) -> None:
        (examples, line), classes = self.joined.cite(unread, column), self.data.classes
        hint = f"Write {listed(classes, 'or', 8)} for each row."
        if number_named(self.joined.cell(unread[0], column)) is not None:
            hint += " If these number the classes, turn them back, as with model.classes_[numbers]."
        self.joined.note("not-a-label", f"Found no class in {counted(len(unread), 'row')}: {examples}.", hint, line)

    def require_a_model(self, scores: Floats) -> None:
        super().require_a_model(scores)
        if ((scores > 0) & (scores < 1)).any():
            return
        known = scores[~np.isnan(scores)]
        if scores.ndim == 2 and len(known) > 2 * scores.shape[1] and ((known == 0) | (known == 1)).all():
            message = "Every probability is 0 or 1: these are labels."
            hint = "Use predict_proba(X). An unpruned tree also gives only 0 and 1: limit its depth."
            raise NotAModelError("labels-not-scores", message, hint, scores)
