"""Solves a `selection` question for `verify`, from the release's tables and with scikit-learn."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from grader.questions.second_opinion import Fit, ModelStudent, Rows, measured
from grader.questions.selection.settings import SelectionSettings
from grader.reading.names import split_name
from grader.records.data import DIVISION, FOR_CHOOSING, WHOLE, Dataset, Floats, Ints, layered
from grader.tasks.registry import TASKS

_OWN_FOLDS, _MOST_FITS = 5, 20


class _Round(NamedTuple):
    layer: int
    scored: Ints
    fitted_on: Ints


def _of_numbers(numbers: Floats, layer: int, *, time_ordered: bool) -> Iterator[_Round]:
    found = np.unique(numbers[~np.isnan(numbers)])
    for number in found[1:] if time_ordered else found:
        others = numbers < number if time_ordered else np.abs(numbers - number) > 0
        yield _Round(layer, (numbers == number).nonzero()[0], others.nonzero()[0])


def _own_numbers(question: SelectionSettings, table: Rows) -> Floats:
    """Deal the rows into folds in the order of their labels, which stratifies them."""
    return (table.labels.argsort(kind="stable").argsort() % (question.folds or _OWN_FOLDS)).astype(float)


def _rounds(question: SelectionSettings, data: Dataset, table: Rows) -> Iterator[_Round]:
    may_use = np.isin(
        table.splits, question.splits(data) if question.repeats else question.over or [*FOR_CHOOSING, WHOLE]
    ) & ~np.isnan(table.labels)
    if question.split:
        yield _Round(0, table.of(question.split), table.of("train") if len(table.of("train")) else may_use.nonzero()[0])
    elif data.own_split:
        yield from _of_numbers(_own_numbers(question, table), 0, time_ordered=False)
    elif not question.repeats:
        yield from _of_numbers(np.where(may_use, table.folds, np.nan), 0, time_ordered=question.time_ordered)
    for layer, column in enumerate(question.repeats):
        names = np.where(may_use, [split_name(text) for text in table.cells[column]], "")
        if scored := next((name for name in ("validation", "test") if name in names), None):
            yield _Round(layer, (names == scored).nonzero()[0], ((names != scored) & (names != "")).nonzero()[0])
        else:
            yield from _of_numbers(np.array([float(name or "nan") for name in names]), layer, time_ordered=False)


def stand_ins(question: SelectionSettings, data: Dataset, table: Rows, fit: Fit) -> dict[str, Floats]:
    """Stand in for the candidates with a constant, and with a linear model that is shrunk towards it."""
    rounds, columns = list(_rounds(question, data, table)), dict[str, Floats]()
    shares = np.linspace(0, 1, len(question.candidates)) if len(question.candidates) > 1 else np.ones(1)
    for number, (layer, scored, fitted_on) in enumerate(rounds):
        if number < _MOST_FITS:  # Leaving one out would take a fit for every row, and any predictions will do here.
            constant, linear = fit("constant", fitted_on), fit("linear", fitted_on)
        for name, share in zip(question.candidates, shares, strict=True):
            column = columns.setdefault(layered(name, layer), np.full(linear.shape, np.nan))
            column[scored] = (constant + share * (linear - constant))[scored]
    if data.output == "label":
        for name, column in columns.items():
            decided = column.argmax(axis=1) if column.ndim == 2 else column > 0.5
            columns[name] = np.where(np.isnan(column.reshape(len(column), -1)[:, 0]), np.nan, decided)
    return columns | ({DIVISION: _own_numbers(question, table)} if data.own_split and not question.split else {})


def answer(question: SelectionSettings, data: Dataset, student: ModelStudent) -> dict[str, Any]:
    table, criterion = student.tables[question.data], question.criteria[0]
    kept = np.concatenate([table.of(split, question.where) for split in set(table.splits)])
    is_kept = np.isin(np.arange(len(table.labels)), kept)
    rounds = [(layer, np.unique(rows[is_kept[rows]])) for layer, rows, _ in _rounds(question, data, table)]
    result: dict[str, Any] = {"criterion": criterion} if len(question.criteria) > 1 else {}
    merits = {}
    for name in question.candidates:
        found = []
        for layer, rows in (each for each in rounds if len(each[1])):
            is_own = question.has_own_file(data)
            scores = student.own_files[question.file][layered(name, layer)] if is_own else student.scores(data, name)
            if (sample := table.sample(data, rows, scores, question)) is None:
                return {}
            cut = 0.5 if question.threshold is None else question.threshold
            more = {"alerts": sample.predicted >= cut} if data.task == "binary" else {}
            found.append(float(np.nan_to_num(measured(data, criterion, sample, **more))))
        spread = np.std(
            found, ddof=int(len(found) > 1 and bool({"sample-spread", "standard-error"} & set(question.conventions)))
        )
        spread /= np.sqrt(len(found)) if "standard-error" in question.conventions else 1
        summaries = {"mean": np.mean(found), "spread": spread, "folds": found}
        result |= {question.value_field(name, summary): summaries[summary] for summary in question.summaries}
        merits[name] = TASKS[data.task].metrics[criterion].sign * round(
            float(np.mean(found)), 12 if question.decimals is None else question.decimals
        )
    order = question.candidates[::-1] if question.ties == "last" else question.candidates
    return result | ({"winner": max(order, key=merits.__getitem__)} if len(order) > 1 else {})
