"""Decides which columns of a predictions file hold the ids and the model's output."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from grader.model.data import Bools, Dataset, Floats, Ints
from grader.model.errors import UnreadableError
from grader.model.text import excerpt, listed
from grader.reading.classes import as_labels, class_of_heading, class_pairs
from grader.reading.ids import locate
from grader.reading.names import choose, name_key
from grader.reading.table import Table, filled

ID_NAMES = frozenset({"id", "ids", "rowid", "pid", "identifier"})
SCORE_NAMES = frozenset(
    {"probability", "probabilities", "prob", "probs", "proba", "p", "score", "scores", "yproba", "yprob", "yscore"}
    | {"predictedprobability", "predproba", "predprob", "predictionscore"}
)
DECISION_NAMES = frozenset(
    {"prediction", "predictions", "predicted", "predict", "pred", "ypred", "yhat", "decision"}
    | {"predictionlabel", "predictedlabel", "predlabel", "predictedclass", "predclass"}
)
LABEL_NAMES = DECISION_NAMES | {"label", "target", "class"}
_TRUTH_NAMES = frozenset({"actual", "truth", "observed", "ytrue", "ytest", "yval", "truelabel", "groundtruth"})
_INDEX = re.compile(r"|unnamed:?\d+|index|level0|x|\.*1(?<=\.\.1)|inst#")


@lru_cache(maxsize=16)
def known_names(header: tuple[str, ...], columns: tuple[str, ...]) -> frozenset[str]:
    return ID_NAMES | SCORE_NAMES | LABEL_NAMES | {name_key(name) for name in (header[0], *columns)}


def is_index(heading: str) -> bool:
    """Tell the headings that pandas and R give to a row index."""
    return bool(_INDEX.fullmatch(name_key(heading)))


def _names(table: Table, columns: Collection[int]) -> str:
    return listed((excerpt(table.header[c]) if table.header[c] else f"number {c + 1}" for c in columns), most=6)


def _could_be_row_numbers(numbers: Floats, places: Ints, data: Dataset, needed: Ints) -> bool:
    """Tell whether a column that matches the ids could as well count the rows, and so mean other rows."""
    if not np.isfinite(numbers).all() or (np.diff(places) > 0).all():
        return False
    if (np.diff(numbers) == 1).all():
        return True
    # pandas keeps each row's number from 0 in the data when rows are selected or shuffled, and R from 1.
    positions = (numbers - first for first in (0, 1))
    return not any((places == numbers - first).all() for first in (0, 1)) and any(
        row_numbers.max() < len(data.ids) and np.isin(needed, row_numbers).all() for row_numbers in positions
    )


def id_column(table: Table, data: Dataset, needed: Ints) -> tuple[int, Ints, bool]:
    """Give the column of ids, each row's place in the fixture, and whether any id was respelled."""
    # The handout says "id", unless the data has a feature of that name.
    names = (data.header[0], "id") if "id" in data.header[1:] else ("id", data.header[0])
    if (named := table.find(*names)) is not None:
        return named, *locate(table.columns[named], data)
    holders: dict[int, tuple[Ints, bool]] = {}
    counters = []
    for column, heading in enumerate(table.header):
        if (locate(table.columns[column][:50], data)[0] < 0).all():
            continue
        places, respelled = locate(table.columns[column], data)
        found = np.unique(places[places >= 0])
        # A row index can pass for numeric ids, so it must hold every id that is needed and nothing else.
        if is_index(heading) and any(table.header):
            holds_ids = len(found) == len(table) and bool(np.isin(needed, found).all())
        else:
            holds_ids = 2 * len(found) > len(table)
        if not holds_ids or any(np.array_equal(places, other) for other, _ in holders.values()):
            continue
        if name_key(heading) not in ID_NAMES and _could_be_row_numbers(table.numbers(column), places, data, needed):
            counters.append(column)
        else:
            holders[column] = places, respelled
    ranks = (
        [column for column in holders if name_key(table.header[column]) in ID_NAMES],
        [column for column in holders if not is_index(table.header[column])],
        list(holders),
    )
    chosen = choose(
        ranks,
        lambda columns: UnreadableError(
            "several-columns", f"The columns {_names(table, columns)} could each be the ids.", 'Call one "id".'
        ),
    )
    if chosen is not None:
        return chosen, *holders[chosen]
    add = f'predictions.insert(0, "id", rows["{data.header[0]}"].values)'
    if counters:
        message = f"The column {_names(table, counters[:1])} could be the ids, or could only number the rows."
        raise UnreadableError("no-id-column", message, f'If it holds the ids, call it "id". Otherwise add them: {add}')
    hint = f"Rows are never matched by order. Add the ids: {add}"
    raise UnreadableError("no-id-column", "No column holds the ids of the rows.", hint)


@dataclass
class OutputFinder:
    """Finds the model's output among the columns other than the ids."""

    table: Table
    ids: int
    places: Ints
    data: Dataset

    @cached_property
    def _is_needed(self) -> Bools:
        """By row of the table."""
        is_wanted = np.zeros(len(self.data.ids) + 1, dtype=bool)
        is_wanted[self.data.rows_to_predict] = True
        return is_wanted[self.places]

    @cached_property
    def _others(self) -> list[int]:
        return [column for column in range(len(self.table.header)) if column != self.ids]

    @cached_property
    def _filled(self) -> list[int]:
        return [column for column in self._others if filled(self.table.columns[column])[self._is_needed].any()]

    def _key(self, column: int) -> str:
        return name_key(self.table.header[column])

    def _values(self, column: int) -> Floats:
        is_label = self.data.output == "label"
        return as_labels(self.table, column, self.data) if is_label else self.table.numbers(column)

    def _repeats_the_data(self, values: Floats, supplied: Floats | None) -> bool:
        """Tell whether a column has the very values that students were given, and none where they were given none."""
        if supplied is None:
            return False
        given = supplied[self.places[self._is_needed]]
        return bool(np.allclose(values[self._is_needed], given, rtol=1e-12, equal_nan=True))

    def _holds_output(self, column: int) -> bool:
        values = self._values(column)[self._is_needed]
        numbers = values[np.isfinite(values)]
        if 2 * len(numbers) <= len(values):
            return False
        if self.data.output == "probability" and 2 * ((numbers < 0) | (numbers > 1)).sum() > len(numbers):
            return False
        return self.data.output == "label" or not np.isin(numbers, (0, 1)).all()

    def _positive_of_pair(self, columns: list[int]) -> list[int]:
        """Of one column for each class, as `predict_proba` gives, find the positive class's."""
        pairs = class_pairs({column: self.table.header[column] for column in columns}, self.data)
        if self.data.output == "score":
            return [positive for _, positive in pairs]
        totals = {pair: (self._values(pair[0]) + self._values(pair[1]))[self._is_needed] for pair in pairs}
        return [positive for (_, positive), total in totals.items() if not (np.abs(total - 1) > 0.02).any()]

    def _ranks(self) -> Iterator[list[int]]:
        header, output = self.table.header, self.data.output
        named = [column for column in self._filled if self._key(column) == output]
        # The data may have a column of the handout's name too, as it has `label`, which students hand back.
        own = [c for c in named if not self._repeats_the_data(self._values(c), self.data.namesake_of_output)]
        yield [column for column in own if header[column] == output]
        yield own
        supplied = {name_key(name) for name in self.data.header} | _TRUTH_NAMES
        added = [c for c in self._filled if self._key(c) not in supplied and not is_index(header[c])]
        added += [c for c in self._filled if not any(header)]
        likely = [column for column in added if self._holds_output(column)]
        if output != "label":
            yield self._positive_of_pair(added)
        if output == "label":
            yield [column for column in likely if self._key(column) in DECISION_NAMES]
        has_features = any(header[column] in self.data.header and column not in named for column in self._others)
        if output == "label" and not has_features:
            # Decisions that are all right look like the data's own labels.
            yield [column for column in named if filled(self.table.columns[column])[self._is_needed].all()]
        yield [column for column in likely if self._key(column) in (LABEL_NAMES if output == "label" else SCORE_NAMES)]
        yield likely
        yield [column for column in added if self._key(column) in SCORE_NAMES | LABEL_NAMES]
        yield [column for column in self._others if self._key(column) == output and column not in named]
        yield added
        yield named

    def find(self) -> int:
        table, data = self.table, self.data
        if len(self._others) == 1:
            column: int | None = self._others[0]
        else:
            column = choose(map(table.distinct, self._ranks()), self._several)
        if column is None:
            message = f"Beside the ids there is only {_names(table, self._others)}, and no predictions."
            raise UnreadableError(
                "no-score-column",
                message if self._others else "There are ids but no predictions.",
                f'Add a column "{data.output}".',
            )
        if data.output != "label":
            self._refuse_other_class(column)
            self._refuse_chosen_class(column)
        return column

    def _several(self, columns: Collection[int]) -> UnreadableError:
        what = "your decisions" if self.data.output == "label" else f"the one for {self.data.words.positive}"
        message = f"The columns {_names(self.table, columns)} could each be the predictions."
        return UnreadableError("several-columns", message, f'Keep only {what}, and call it "{self.data.output}".')

    def _refuse_other_class(self, column: int) -> None:
        heading, words = self.table.header[column], self.data.words
        # pandas numbers nameless columns from 0, whatever the classes are called, and R then puts an X before that.
        is_nameless = self._key(column) in ("0", "1", "x0", "x1", self.data.output)
        if not is_nameless and class_of_heading(heading, self.data) is False:
            raise UnreadableError(
                "other-class-scores",
                f"By its name, the column {excerpt(heading)} is about {words.negative}.",
                f'Give the {self.data.output} of {words.positive}, and call it "{self.data.output}".',
            )

    def _refuse_chosen_class(self, column: int) -> None:
        """Refuse the probability of whichever class was chosen: it is high for both, so no cut gives the decisions."""
        names = DECISION_NAMES if self._key(column) == self.data.output else LABEL_NAMES
        for other in self._others if self.data.output == "probability" else ():
            if other == column or self._key(other) not in names:
                continue
            scores, labels = self.table.numbers(column)[self._is_needed], as_labels(self.table, other, self.data)
            decisions = labels[self._is_needed]
            negative, positive = scores[decisions == 0], scores[decisions == 1]
            if not len(negative) or (len(positive) and negative.max() <= positive.min()):
                continue
            # PyCaret's own columns mean this at any threshold. At 0.5 the chosen class never has less.
            is_pycaret = (self._key(other), self._key(column)) == ("predictionlabel", "predictionscore")
            is_confidence = bool((scores >= 0.5).all()) or (is_pycaret and bool(negative.max() >= 0.5))
            if is_confidence and not self._repeats_the_data(labels, self.data.open_labels):
                raise UnreadableError(
                    "chosen-class-scores",
                    f"{_names(self.table, [column])} is the probability of whichever class "
                    f"{_names(self.table, [other])} chose, as PyCaret and Weka write it.",
                    f'Hand in the probability of {self.data.words.positive} for every row, as "probability". In '
                    "PyCaret, predict_model(..., raw_score=True) gives it; in Weka, outputDistribution.",
                )
