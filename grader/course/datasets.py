"""Builds what marking needs from inline data or a table, and refuses data that would mislead."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from grader.course.spec import DataSpec
from grader.model.data import FOR_CHOOSING, WHOLE, Bools, Dataset, Floats, Ints, by_row
from grader.model.errors import UnreadableError
from grader.model.text import excerpt, in_full, listed, suggestion

if TYPE_CHECKING:
    from grader.reading.table import Table

TRUTH, REFERENCE = "true_probability", "reference_score"
"""Columns that students never get."""


def _group(places: Ints, names: Sequence[str]) -> dict[str, Ints]:
    merged = np.array([names.index(name) for name in names])[places]
    groups = {name: (merged == names.index(name)).nonzero()[0] for name in names}
    return dict(
        sorted(groups.items(), key=lambda group: ({"train": 0, "validation": 1, "test": 2}.get(group[0], 3), group[0]))
    )


def _check_range(name: str, scores: Floats, spec: DataSpec) -> None:
    if spec.output != "score" and len(outside := scores[(scores < 0) | (scores > 1)]):
        raise ValueError(
            f'"{name}" has values outside 0 to 1, such as {in_full(float(outside[0]))}; '
            'clip them or, if they are not probabilities, set output = "score"'
        )


def inline_dataset(name: str, spec: DataSpec) -> Dataset:
    if spec.labels is None:
        return Dataset(name, spec.words, counts=spec.cells)
    labels = np.array(spec.labels, dtype=bool)
    splits = _group(np.arange(len(labels)), spec.splits) if spec.splits else {WHOLE: np.arange(len(labels))}
    scores = {column: np.array(values, dtype=float) for column, values in spec.inline_scores.items()}
    for column, values in scores.items():
        _check_range(column, values, spec)
    by_split = {split: labels[rows] for split, rows in splits.items()}
    return Dataset(name, spec.words, spec.output, splits=splits, labels=by_split, scores=scores)


def _fault(table: "Table", row: int, message: str) -> UnreadableError:
    return UnreadableError("bad-fixture", message, line=int(table.lines[row]))


def _splits(table: "Table", spec: DataSpec) -> dict[str, Ints]:
    from grader.course.tables import split_name

    if (found := table.find(spec.columns.split)) is None:
        return {WHOLE: np.arange(len(table))}
    places, texts = table.categories(found)
    if len(texts) > 100:
        raise ValueError(f'the column "{spec.columns.split}" has {len(texts):,} values, which cannot all be splits')
    splits = _group(places, [split_name(text) for text in texts])
    if "" in splits:
        raise _fault(table, splits[""][0], "This row has no split.")
    return splits


def _labels(
    table: "Table", spec: DataSpec, splits: Mapping[str, Ints], open_rows: Ints
) -> tuple[tuple[str, str], dict[str, Bools]]:
    from grader.course.tables import column
    from grader.reading.ids import loosely

    places, texts = table.categories(column(table, spec.columns.label, "label"))
    keys = [loosely(text) for text in texts]
    positive = loosely(str(spec.positive)) if spec.positive is not None else "true" if "true" in keys else "1"
    used = np.bincount(places[np.concatenate(list(splits.values()))], minlength=len(keys))
    others = sorted((place for place in used.nonzero()[0] if keys[place] != positive), key=lambda place: -used[place])
    negative = next((keys[place] for place in others if keys[place]), "0")
    if positive not in keys and negative not in ("0", "false"):
        found = listed((excerpt(text) for text in texts if text), most=4)
        raise ValueError(
            f'the labels are {found}, and none is "{positive}"; name the positive one, as in positive = "yes"'
        )
    for place in others:
        if keys[place] != negative:
            row = next(int(rows[hit.argmax()]) for rows in splits.values() if (hit := places[rows] == place).any())
            raise _fault(table, row, f'The label is {excerpt(texts[place])}; expected "{negative}" or "{positive}".')
    # Spelled as in the rows that students get, so that no sealed label shapes a release.
    shown = {keys[place]: texts[place].strip() for place in np.bincount(places[open_rows]).nonzero()[0][::-1]}
    is_positive = np.array([key == positive for key in keys])
    return (shown.get(negative, negative), shown.get(positive, positive)), {
        name: is_positive[places[rows]] for name, rows in splits.items()
    }


def _ids(table: "Table", place: int) -> object:
    from grader.reading.ids import are_distinct
    from grader.reading.table import filled

    ids = table.columns[place]
    if not filled(ids).all():
        raise _fault(table, int(filled(ids).argmin()), "This row has no id.")
    if not are_distinct(ids):
        places, texts = table.categories(place)
        row = int((places != np.arange(len(places))).argmax())
        raise _fault(table, row, f"The id {excerpt(texts[places[row]])} occurs twice.")
    return ids


def _numbers(table: "Table", place: int) -> Floats:
    from grader.reading.table import filled

    numbers = table.numbers(place)
    if (bad := ~np.isfinite(numbers) & filled(table.columns[place])).any():
        rows = [
            row
            for row in bad.nonzero()[0].tolist()
            if table.columns[place][row].as_py().strip().lower() not in ("", "na", "nan")
        ]
        if rows:
            raise _fault(
                table,
                rows[0],
                f'"{table.header[place]}" is {excerpt(table.columns[place][rows[0]])}, which is not a number.',
            )
    return numbers


def _namesake(
    table: "Table",
    spec: DataSpec,
    splits: Mapping[str, Ints],
    labels: Mapping[str, Bools],
    sealed: Collection[str],
    secret: Collection[int | None],
) -> Floats | None:
    """Give the column that is called as the predictions must be, as students get it."""
    if spec.output == "label":
        return by_row(splits, {split: part for split, part in labels.items() if split not in sealed})
    place = next((place for place, name in enumerate(table.header) if name.strip().lower() == spec.output), None)
    if place is None or place in secret or not spec.predictions:
        return None
    numbers, withheld = table.numbers(place), sealed if place in map(table.find, spec.sealed_columns) else ()
    return by_row(splits, {split: numbers[rows] for split, rows in splits.items() if split not in withheld})


def table_dataset(
    name: str, spec: DataSpec, table: "Table", *, public: Collection[str], private: Collection[str], released: bool
) -> Dataset:
    """Read ids, splits and labels, the `public` score columns that questions name and the rubric's `private` ones."""
    from grader.course.tables import column

    if not len(table):
        raise ValueError("the table has no rows")
    id_place = column(table, spec.columns.id, "id") if spec.predictions else table.find(spec.columns.id)
    splits = _splits(table, spec)
    kaggle_default = [split for split in splits if split not in FOR_CHOOSING] if spec.solution else []
    sealed = frozenset([*(kaggle_default if spec.sealed is None else spec.sealed), *filter(None, [spec.leaderboard])])
    for split in sorted(sealed):
        if split not in splits or split == "train":
            raise ValueError(
                f'"{split}" cannot be sealed. {suggestion(split, [name for name in splits if name != "train"])}'
            )
    if len(sealed) == len(splits):
        raise ValueError("every split is sealed, which leaves students no labels to learn from")
    if spec.predictions and set(splits) == {"train"}:
        raise ValueError("every row is in train, which leaves nothing to predict")
    open_rows = np.concatenate([rows for split, rows in splits.items() if split not in sealed])
    classes, labels = _labels(
        table, spec, {s: rows for s, rows in splits.items() if not (released and s in sealed)}, open_rows
    )
    places = {score: column(table, spec.columns.score if score == "score" else score) for score in (*public, *private)}
    if not spec.predictions and (given := table.find(spec.columns.score)) is not None:
        places["score"] = given
    scores = {score: _numbers(table, place) for score, place in places.items()}
    for score in set(scores) - set(private):
        _check_range(score, scores[score], spec)
    for heading in spec.sealed_columns:
        column(table, heading)
    folds, truth = (
        None if (place := table.find(heading)) is None else _numbers(table, place)
        for heading in (spec.columns.fold, TRUTH)
    )
    secret = {table.find(TRUTH), table.find(REFERENCE), *(places[score] for score in private if score not in public)}
    order = sorted(range(len(table.header)), key=lambda place: place != id_place)
    return Dataset(
        name,
        spec.words,
        spec.output,
        classes,
        ids=None if id_place is None else _ids(table, id_place),
        header=tuple(table.header[place] for place in order if place not in secret and table.header[place]),
        splits=splits,
        labels=labels,
        sealed=sealed,
        leaderboard=spec.leaderboard,
        scores=scores,
        predictions=spec.predictions,
        folds=folds,
        fold_column=spec.columns.fold if folds is None else table.header[column(table, spec.columns.fold)],
        truth=truth,
        namesake_of_output=_namesake(table, spec, splits, labels, sealed, secret),
    )
