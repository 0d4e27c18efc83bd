"""Reads a model's output from a table whose ids have been found. A task says what one model's columns are."""

import numpy as np

from grader.reading.arrow import filled
from grader.reading.columns import DECISION_NAMES, LABEL_NAMES, SCORE_NAMES, column_names, is_index
from grader.reading.names import ambiguous_name, choose, name_key, number_named
from grader.reading.predictions import JoinedTable
from grader.records.data import MAIN, Bools, Floats, Ints, are_all_known
from grader.records.errors import NotAModelError, UnreadableError
from grader.records.text import counted, excerpt, listed
from grader.tasks.binary import causes

ROUNDING_ERROR = 1e-4
"""How far past 0 or 1 a probability may lie, and still be clipped."""
ANY_NUMBER = (-1e150, 1e150)
TRUTH_NAMES = frozenset({"actual", "truth", "observed", "ytrue", "ytest", "yval", "truelabel", "groundtruth", "obs"})


class OutputReader:
    """A row that is missing or at fault gets NaN, which blocks only what needs that row."""

    def __init__(self, joined: JoinedTable) -> None:
        self.joined, self.table, self.wanted, self.data = joined, joined.table, joined.wanted, joined.wanted.data
        self.ids, self.places = joined.ids, joined.places

    # What a task decides

    def read_main(self) -> Floats:
        """Find and read the one model of an ordinary predictions file."""
        return self.read_column(self.sole_column())

    def read_model(self, name: str) -> Floats | None:
        """Read one of several models, or give `None` if the table does not have it."""
        column = self.column_named(name)
        return None if column is None else self.read_column(column)

    def read_column(self, column: int) -> Floats:
        return self.checked(column, self.table.numbers(column), ANY_NUMBER)

    def require_a_model(self, scores: Floats) -> None:
        """Raise `NotAModelError` for predictions that took no fitting."""
        first_rows = scores[self.wanted.rows[:2]]
        if not np.isnan(first_rows).any() and (first_rows != first_rows[:1]).any():
            return  # They differ, as they do for nearly every model.
        known = scores[self.wanted.rows]
        known = known[~np.isnan(known).reshape(len(known), -1).any(axis=1)]
        if len(known) > 1 and self.data.output != "label" and (known == known[0]).all():
            hint = "A constant makes no use of the features. Hand in a fitted model's predictions."
            raise NotAModelError("constant-scores", "Every row has the same prediction.", hint, scores)

    def report_unread(self, column: int, unread: Ints) -> None:
        (examples, line), rows = self.joined.cite(unread, column), counted(len(unread), "row")
        hint = causes.of_cell(self.joined.cell(unread[0], column))
        self.joined.note("not-a-number", f"Found no number in {rows}: {examples}.", hint, line)

    # Values

    def checked(self, column: int, values: Floats, bounds: tuple[float, float]) -> Floats:
        """Put one column's values in the fixture's order, and report every bad one."""
        places, (low, high) = self.places, bounds
        if not low <= values.min() <= values.max() <= high:
            values = self._without_faults(column, values, np.isin(places, self.wanted.rows), low, high)
        aligned = np.full(len(self.data.ids) + 1, np.nan)  # Unknown ids land in the last place.
        if not self.joined.has_repeats:
            aligned[places] = values
            return aligned[:-1]
        is_number = ~np.isnan(values)
        aligned[places[is_number]] = values[is_number]
        clashes = (is_number & (aligned[places] != values)).nonzero()[0]
        if len(clashes) and len(clashes := clashes[np.isin(places[clashes], self.wanted.rows)]):
            examples, line = self.joined.cite(clashes, self.ids)
            message = f"Found {counted(len(clashes), 'repeated id')} with another prediction further down: {examples}."
            hint = "Give each id once. Write the file afresh and do not append to it."
            self.joined.note("repeated-ids", message, hint, line)
            aligned[places[clashes]] = np.nan
        return aligned[:-1]

    def _without_faults(self, column: int, values: Floats, is_needed: Bools, low: float, high: float) -> Floats:
        """Report the values that are not in range, and give NaN in their place. Rounding error is clipped."""
        excess, note = np.maximum(low - values, values - high), self.joined.note
        unread = (np.isnan(values) & is_needed).nonzero()[0]
        clipped = ((excess > 0) & (excess <= ROUNDING_ERROR) & is_needed).nonzero()[0]
        outside = ((excess > ROUNDING_ERROR) & is_needed).nonzero()[0]
        if len(unread) and not filled(self.table.columns[column])[is_needed].any():
            what = (
                f"The column {excerpt(self.table.header[column])} has"
                if self.wanted.columns
                else "The predictions have"
            )
            note("no-predictions", f"{what} not been filled in.", "Save your model's output here.")
        elif len(unread):
            self.report_unread(column, unread)
        if len(outside):
            examples, line = self.joined.cite(outside, column)
            if (low, high) == ANY_NUMBER:
                note("not-a-number", f"Found infinite scores: {examples}.", "Give each row a finite score.", line)
            else:
                message = f"A probability lies between 0 and 1, but {counted(len(outside), 'value')} did not"
                note("not-a-probability", f"{message}: {examples}.", causes.of_range(values[is_needed]), line)
        elif len(clipped):
            examples, line = self.joined.cite(clipped, column)
            message = f"Clipped {counted(len(clipped), 'value')} that rounding error had taken past 0 or 1: {examples}."
            note("clipped", message, "", line)
        return np.where(excess > ROUNDING_ERROR, np.nan, values.clip(low, high))

    # Columns

    def added_columns(self) -> list[int]:
        """List the columns other than the ids, a row index, the true labels and what students were given."""
        header, supplied = self.table.header, {name_key(name) for name in self.data.header} | TRUTH_NAMES
        others = [column for column in range(len(header)) if column != self.ids]
        if not any(header):
            return others
        return [
            column for column in others if name_key(header[column]) not in supplied and not is_index(header[column])
        ]

    def sole_column(self) -> int:
        """Find a model's one column: by the handout's name, by a usual name, or as the only one that was added."""
        table, added, output = self.table, self.added_columns(), self.data.output
        others = [column for column in range(len(table.header)) if column != self.ids]
        unsupplied = [column for column in others if not is_index(table.header[column])]
        has_features = any(table.header[column] in self.data.header for column in unsupplied) and len(unsupplied) > 1
        is_filled = {column: bool(filled(table.columns[column]).any()) for column in added}
        ranks = (
            [column for column in added if name_key(table.header[column]) == output and is_filled[column]],
            [
                column
                for column in added
                if name_key(table.header[column]).lstrip(".") in DECISION_NAMES and is_filled[column]
            ],
            [
                column
                for column in added
                if name_key(table.header[column]) in LABEL_NAMES | SCORE_NAMES and is_filled[column]
            ],
            [column for column in added if is_filled[column]],
            added,
            # Students may call their predictions as the data calls its labels, unless they hand the data back whole.
            [] if has_features else unsupplied,
        )

        def several(columns: object) -> UnreadableError:
            message = f"The columns {column_names(table, added or unsupplied)} could each be the predictions."
            return UnreadableError("several-columns", message, f'Keep only your predictions, and call them "{output}".')

        if (column := choose(map(table.distinct, ranks), several)) is None:
            raise UnreadableError("no-score-column", "There are ids but no predictions.", f'Add a column "{output}".')
        self.note_choice(column)
        return column

    def note_choice(self, column: int) -> None:
        header = self.table.header
        if any(header) and is_index(header[0]) and column != 0:
            use = "was taken as the ids" if self.ids == 0 else "was dropped"
            self.joined.note("index-column", f"The first column is a row index, and {use}.", "", 1)
        if sum(not is_index(heading) for heading in header) > 2:
            self.joined.note("score-column", f"The column {excerpt(header[column])} was taken as the predictions.")

    def column_named(self, name: str) -> int | None:
        """Find a model's column. Tools respell a name that is a number, and R puts an X before it."""
        table, models = self.table, self.wanted.columns
        found = table.find(name)
        # With the candidates a-b and ab, the column of one must not stand in for the other.
        is_respelled = found is not None and table.header[found] != name
        if is_respelled and len(alike := [other for other in models if table.find(other) == found]) > 1:
            raise ambiguous_name(table.header[found or 0], alike)
        if found is not None or (number := number_named(name)) is None:
            return found
        others = [heading for heading in table.header if heading not in models]
        equal = [heading for heading in others if number_named(heading.removeprefix("X").replace("e.", "e-")) == number]
        heading = choose([equal], lambda headings: ambiguous_name(name, headings))
        return None if heading is None else table.find(heading)

    # The whole file

    def _has_a_whole_split(self, scores: Floats) -> bool:
        if are_all_known(scores, self.wanted.rows):
            return True
        splits = (self.data.splits[name] for name in self.data.predicted_splits)
        return any(len(rows) and are_all_known(scores, rows) for rows in splits)

    def _usable(self, models: dict[str, Floats]) -> dict[str, Floats]:
        """An unusable model blocks only its own questions. A constant or a full tree may stand beside a real one."""
        models, refusals = {name: scores for name, scores in models.items() if self._has_a_whole_split(scores)}, {}
        for name, scores in models.items():
            try:
                self.require_a_model(scores)
            except NotAModelError as error:
                refusals[name] = error
        has_a_real_one = len(refusals) < len(models)
        for name, refusal in refusals.items():
            known = models[name][~np.isnan(models[name])]
            if has_a_real_one and refusal.code != "constant-scores" and np.isin(known, (0, 1)).all():
                message = f"The column {excerpt(name)} has only 0 and 1. It was graded as given."
                hint = "An unpruned tree gives that. For any other model, use predict_proba(X) and not predict(X)."
                self.joined.note(refusal.code, message, hint)
            elif not has_a_real_one or refusal.code != "constant-scores":
                self.joined.note(refusal.code, f"In the column {excerpt(name)}: {refusal.message}", refusal.hint)
                del models[name]
        return models

    def read(self) -> dict[str, Floats] | None:
        if not self.wanted.columns:
            scores = self.read_main()
            if not self._has_a_whole_split(scores):
                return None
            self.require_a_model(scores)
            return {MAIN: scores}
        found = {name: self.read_model(name) for name in self.wanted.columns}
        if absent := [name for name, scores in found.items() if scores is None]:
            self.joined.note(
                "no-score-column", f"There is no column for {listed(absent)}.", "Use the column names in the template."
            )
        models = {name: scores for name, scores in found.items() if scores is not None}
        if self.wanted.file == self.data.predictions:
            return self._usable(models) or None
        is_whole = not absent and all(are_all_known(scores, self.wanted.rows) for scores in models.values())
        return models if is_whole else None
