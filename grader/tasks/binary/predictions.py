"""Reads a binary model's probabilities, scores or decisions."""

import numpy as np

from grader.records.data import Floats, Ints
from grader.records.errors import NotAModelError
from grader.records.text import counted
from grader.tasks.binary import causes
from grader.tasks.binary.classes import as_labels
from grader.tasks.binary.output_column import OutputFinder
from grader.tasks.binary.real_models import mirrors_the_labels, rows_off_a_constant
from grader.tasks.output_reader import ANY_NUMBER, OutputReader


class BinaryReader(OutputReader):
    def read_main(self) -> Floats:
        column = OutputFinder(self.table, self.ids, self.places, self.data).find()
        self.note_choice(column)
        scores = self.read_column(column)
        is_read = not np.isnan(scores).all()
        if is_read and any("," in text for text in self.table.columns[column][:5].to_pylist()):
            self.joined.note("decimal-comma", "Commas in the numbers were taken as decimal marks.")
        return scores

    def read_model(self, name: str) -> Floats | None:
        column = self.column_named(name)
        if column is not None and self.data.output == "label" and self.wanted.file != self.data.predictions:
            # Candidates that are compared by their decisions may come as probabilities, which are cut at 0.5.
            numbers = self.table.numbers(column)
            if ((numbers > 0) & (numbers < 1)).any():
                return self.checked(column, numbers, (0, 1))
        return super().read_model(name)

    def read_column(self, column: int) -> Floats:
        values = as_labels(self.table, column, self.data) if self.data.output == "label" else self.table.numbers(column)
        return self.checked(column, values, ANY_NUMBER if self.data.output == "score" else (0, 1))

    def _are_labels(self, column: int, rows: Ints) -> bool:
        """Look at these rows by themselves first, which rules most out before the whole column is read."""
        if np.isnan(as_labels(self.table.take(rows), column, self.data)).any():
            return False
        return not np.isnan(as_labels(self.table, column, self.data)[rows]).any()

    def report_unread(self, column: int, unread: Ints) -> None:
        examples, line = self.joined.cite(unread, column)
        if self.data.output == "label":
            hint = causes.of_label(self.joined.cell(unread[0], column), self.data)
            self.joined.note("not-a-label", f"Found no label in {counted(len(unread), 'row')}: {examples}.", hint, line)
        elif self._are_labels(column, unread):
            hint = f"{causes.USE_PROBA}, not predict(X)."
            self.joined.note("labels-not-scores", f"These are class labels: {examples}.", hint, line)
        else:
            super().report_unread(column, unread)

    def require_a_model(self, scores: Floats) -> None:
        rows = self.wanted.rows
        if np.isnan(known := scores[rows]).any():
            rows = rows[~np.isnan(known)]
            known = scores[rows]
        if self.data.output != "probability" or len(known) < 2:
            return
        if (others := rows_off_a_constant(known, self.data)) is not None:
            message = f"Every prediction{f' but {others}' if others else ''} is {np.median(known):g}."
            hint = "A constant ranks no row above another. Hand in a fitted model's probabilities."
            raise NotAModelError("constant-scores", message, hint, scores)
        if known.min() == 0 and known.max() == 1 and np.isin(known, (0, 1)).all():
            message = "Every prediction is 0 or 1: these are labels, not probabilities."
            hint = f"{causes.USE_PROBA}, not predict(X). An unpruned tree also gives only 0 and 1: limit its depth."
            raise NotAModelError("labels-not-scores", message, hint, scores)
        if mirrors_the_labels(known, rows, self.data):
            message = "These predictions have one value for each class, and so only repeat the labels."
            raise NotAModelError("labels-not-scores", message, f"{causes.USE_PROBA} of a fitted model.", scores)
