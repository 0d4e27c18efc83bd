"""Decides which columns of a predictions file hold the ids and the scores. It never picks between two."""

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np

from grader.model.data import Dataset, Floats, Ints
from grader.model.errors import UnreadableError
from grader.model.text import excerpt, fold, listed, squash
from grader.reading.ids import locate, loosely
from grader.reading.table import Table, filled

ID_NAMES = frozenset({"id", "ids", "rowid", "pid", "identifier"})
SCORE_NAMES = frozenset(
    {"probability", "probabilities", "prob", "probs", "proba", "p", "score", "scores", "yproba", "yprob", "yscore"}
    | {"predictedprobability", "predproba", "predprob"}
)
LABEL_NAMES = frozenset({"label", "prediction", "predictions", "predicted", "pred", "ypred", "target", "class"})
_INDEX = re.compile(r"|unnamed\d+|index|level0|x")
_CLASS_PREFIX = re.compile(r"(?:pred|probability|proba|prob|p|score|x|)(?:class|of|)(.*)")
_TRUTH_VALUES = {"0": 0.0, "1": 1.0, "false": 0.0, "true": 1.0}


@lru_cache(maxsize=16)
def known_names(header: tuple[str, ...], columns: tuple[str, ...]) -> frozenset[str]:
    return ID_NAMES | SCORE_NAMES | LABEL_NAMES | {squash(name) for name in (header[0], *columns)}


def is_index(heading: str) -> bool:
    """Tell the headings that pandas and R give to a row index."""
    return bool(_INDEX.fullmatch(squash(heading)))


def _names(table: Table, columns: Collection[int]) -> str:
    return listed((excerpt(table.header[c]) if table.header[c] else f"number {c + 1}" for c in columns), most=6)


def id_column(table: Table, data: Dataset, needed: Ints) -> tuple[int, Ints, bool]:
    """Give the column of ids, each row's place in the fixture, and whether any id was respelled."""
    named = table.find(data.header[0], "id")
    if named is not None:
        return named, *locate(table.columns[named], data)
    holders: dict[int, tuple[Ints, bool]] = {}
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
        if holds_ids:
            holders[column] = places, respelled
    columns = [column for column in holders if not is_index(table.header[column])] or list(holders)
    if not columns:
        hint = (
            "Rows are never matched by order. Add the ids: "
            f'predictions.insert(0, "id", rows["{data.header[0]}"].values)'
        )
        raise UnreadableError("no-id-column", "No column holds the ids of the rows.", hint)
    if any(not np.array_equal(holders[column][0], holders[columns[0]][0]) for column in columns):
        raise UnreadableError(
            "several-columns", f"The columns {_names(table, columns)} could each be the ids.", 'Call one "id".'
        )
    return columns[0], *holders[columns[0]]


def as_labels(table: Table, column: int, data: Dataset) -> Floats:
    """Read a column of class names, truth values or 0 and 1 as 0 and 1. Anything else gives NaN."""
    spellings = {**_TRUTH_VALUES, fold(data.words.negative): 0.0, fold(data.words.positive): 1.0}
    spellings |= {loosely(data.classes[0]): 0.0, loosely(data.classes[1]): 1.0}
    places, texts = table.categories(column)
    return np.array([spellings.get(loosely(text), np.nan) for text in texts])[places]


def _positive_of_pair(table: Table, columns: list[int], data: Dataset) -> int | None:
    """Of one column for each class, as `predict_proba` gives, find the positive class's."""
    negative, positive = map(squash, data.classes)
    pairs = [(negative, positive), (squash(data.words.negative), squash(data.words.positive)), ("neg", "pos")]
    pairs += [("negative", "positive")]
    if negative < positive:  # Then 1 is the positive class, whether or not the student encoded the labels.
        pairs += [("0", "1"), ("false", "true"), ("no", "yes")]
    by_class: dict[str, int] = {}
    for column in columns:
        name = squash(table.header[column])
        match = _CLASS_PREFIX.fullmatch(name)
        by_class |= {name: column, match[1] if match else name: column}
    return next((by_class[yes] for no, yes in pairs if no in by_class and yes in by_class), None)


def _holds_scores(table: Table, column: int, data: Dataset) -> bool:
    numbers = table.numbers(column)
    numbers = numbers[np.isfinite(numbers)]
    if data.output == "probability" and 2 * ((numbers < 0) | (numbers > 1)).sum() > len(numbers):
        return False
    return 2 * len(numbers) > len(table) and not np.isin(numbers, (0, 1)).all()


def score_column(table: Table, ids: int, data: Dataset) -> int:
    """Find the model's output among the columns other than the ids."""
    columns = [column for column in range(len(table.header)) if column != ids]
    if len(columns) > 1:
        columns = [column for column in columns if filled(table.columns[column]).any()] or columns[-1:]
        columns = [column for column in columns if not is_index(table.header[column])] or columns
        supplied = {squash(name) for name in data.header}
        columns = [column for column in columns if squash(table.header[column]) not in supplied] or columns
    if not columns:
        raise UnreadableError("no-score-column", "There are ids but no predictions.", f'Add a column "{data.output}".')
    if len(columns) > 1 and data.output == "label":
        columns = [
            c for c in columns if not np.isnan(as_labels(table, c, data)).all() and not _holds_scores(table, c, data)
        ] or columns
    elif len(columns) > 1:
        columns = [column for column in columns if _holds_scores(table, column, data)] or columns
        if (positive := _positive_of_pair(table, columns, data)) is not None and len(columns) == 2:
            return positive
    for names in ({data.output}, LABEL_NAMES if data.output == "label" else SCORE_NAMES):
        columns = [column for column in columns if squash(table.header[column]) in names] or columns
    if any(not table.columns[column].equals(table.columns[columns[0]]) for column in columns[1:]):
        hint = f'Keep only the one for the positive class ({data.words.positive}), and call it "{data.output}".'
        raise UnreadableError(
            "several-columns", f"The columns {_names(table, columns)} could each be the predictions.", hint
        )
    return columns[0]
