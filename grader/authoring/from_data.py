"""`grader new --data`: from an instructor's table to a working assignment."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from grader.authoring.copying import new_secret
from grader.authoring.reference import MODELS, Trainer
from grader.classroom.roster import staff_table
from grader.course.complaints import blaming
from grader.course.datasets import REFERENCE, TRUTH
from grader.course.tables import as_csv, column
from grader.generators.draws import Draws
from grader.model.data import Bools, Floats, Ints
from grader.model.text import excerpt, listed, squash
from grader.reading.columns import is_index
from grader.reading.ids import loosely
from grader.reading.table import Table
from grader.reading.times import parse_time

_WITH_HOLDOUT = {"train": 0.4, "validation": 0.2, "test": 0.2, "holdout": 0.2}
_WITHOUT = {"train": 0.6, "validation": 0.2, "test": 0.2}
_FEWEST, _ENOUGH_TO_SEAL, _RARE = 25, 200, 0.05
_OUR_COLUMNS = {squash(name) for name in ("id", "split", "label", "fold", TRUTH, REFERENCE)}
_TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Recipe:
    file: Path
    label: str
    positive: str | None
    time: str | None = None
    drop: tuple[str, ...] = ()


def _labels(table: Table, recipe: Recipe) -> tuple[Bools, str, str]:
    texts = [text.strip() for text in table.texts(column(table, recipe.label))]
    classes = {loosely(text): text for text in texts}
    positive = loosely(recipe.positive) if recipe.positive else "true" if "true" in classes else "1"
    if "" in classes:
        raise ValueError(f"line {table.lines[texts.index('')]} has no label")
    if len(classes) != 2 or positive not in classes:
        raise ValueError(
            f'"{recipe.label}" holds {listed(map(excerpt, classes.values()), most=5)}; '
            "it needs two values, and --positive must name one"
        )
    labels = np.array([loosely(text) == positive for text in texts])
    if (fewest := min(labels.sum(), (~labels).sum())) < _FEWEST:
        raise ValueError(f"the rarer class has {fewest} rows; it takes at least {_FEWEST} to fill three splits")
    return labels, classes.pop(positive), classes.popitem()[1]


def _times(table: Table, name: str) -> Floats:
    times = table.numbers(column(table, name))
    if np.isfinite(times).all():
        return times
    places, texts = table.categories(column(table, name))
    parsed = [parse_time(text) or parse_time(f"{text} 00:00") for text in texts]
    if None in parsed:
        raise ValueError(
            f'"{name}" has {excerpt(texts[parsed.index(None)])}; times must be numbers, or dates such as 2027-03-04'
        )
    return np.array([time.timestamp() for time in parsed if time])[places]


def _dealt(count: int, shares: dict[str, float]) -> Ints:
    return np.cumsum(list(shares.values())).searchsorted((np.arange(count) + 0.5) / count)


def _arranged(table: Table, labels: Bools, recipe: Recipe, shares: dict[str, float], draws: Draws) -> tuple[Ints, Ints]:
    """Give the order of the rows, and the split of each in that order. The source's order may follow the label."""
    order = draws.order("rows", len(labels))
    if recipe.time:
        return order[_times(table, recipe.time)[order].argsort(kind="stable")], _dealt(len(labels), shares)
    splits = np.zeros(len(labels), dtype=np.intp)
    for label in (False, True):
        splits[labels[order] == label] = _dealt(int((labels == label).sum()), shares)
    # Shuffled again, since where a split starts and ends within each class would tell the classes apart.
    again = draws.order("within splits", len(labels))
    again = again[splits[again].argsort(kind="stable")]
    return order[again], splits[again]


def _features(table: Table, recipe: Recipe, notes: list[str]) -> dict[str, list[str]]:
    dropped = {column(table, name) for name in (recipe.label, *recipe.drop)}
    features = {}
    for place, name in enumerate(table.header):
        if place in dropped or (is_index(name) and squash(name) != "x"):
            continue
        if squash(name) == "id":
            notes.append(
                f'The column "{name}" was replaced by ids that spreadsheets leave alone and that say nothing of '
                "the label."
            )
            continue
        texts, numbers = table.texts(place), table.numbers(place)
        if table.separator != "," and np.isfinite(numbers).sum() == sum(map(bool, texts)):
            texts = [text.replace(",", ".") if "." not in text else text for text in texts]
        features[f"{name}_original" if squash(name) in _OUR_COLUMNS else name] = texts
    if not features:
        raise ValueError("there are no columns to fit a model on")
    return features


def _reference(features: dict[str, list[str]], labels: Bools, splits: Ints) -> tuple[str, Floats]:
    """Fit the stock models on train, and take the one that ranks validation best."""
    frame = pd.read_csv(io.BytesIO(as_csv(features)), low_memory=False, skip_blank_lines=False).replace(
        [np.inf, -np.inf], np.nan
    )
    if any(len(set(labels[splits == split])) < 2 for split in set(splits.tolist())):
        raise ValueError("in time order, some split would hold only one class")
    trainer = Trainer.of(frame, (splits == 0).nonzero()[0], labels[splits == 0])
    scores = {model: trainer.predict(model) for model in MODELS if model != "prior"}
    best = max(scores, key=lambda model: roc_auc_score(labels[splits == 1], scores[model][splits == 1]))
    return best, scores[best]


def from_data(name: str, recipe: Recipe, notes: list[str]) -> dict[str, bytes]:
    table, secret = staff_table(recipe.file, {squash(recipe.label)}), new_secret()
    with blaming(str(recipe.file)):
        labels, positive, negative = _labels(table, recipe)
        has_holdout = min(labels.sum(), (~labels).sum()) >= _ENOUGH_TO_SEAL
        shares = _WITH_HOLDOUT if has_holdout else _WITHOUT
        order, splits = _arranged(table, labels, recipe, shares, Draws(secret, name))
        features, labels = _features(table.take(order), recipe, notes), labels[order]
        model, reference = _reference(features, labels, splits)
        last = splits == len(shares) - 1
        if (auc := roc_auc_score(labels[last], reference[last])) < 0.55:
            raise ValueError(
                f"no stock model learns anything from these columns (AUC {auc:.2f}), so no student's would"
            )
    notes.append(f"The reference model is a {model}, with an AUC of {auc:.3f} on {list(shares)[-1]}.")
    columns = {
        "id": [f"r{row:05d}" for row in range(1, len(labels) + 1)],
        "split": np.array(list(shares))[splits].tolist(),
        **features,
    }
    columns |= {"label": labels.astype(int).tolist(), REFERENCE: reference.round(6).tolist()}
    words = {"positive": f"{recipe.label} = {positive}", "negative": f"{recipe.label} = {negative}"}
    values = {key: json.dumps(text, ensure_ascii=False) for key, text in words.items()} | {
        "id": name,
        "secret": secret,
        "sealed": 'sealed = ["holdout"]\n' * bool(has_holdout),
        "narrowing": 'candidates = "scores"\ndigits = 3\n' * bool(labels.mean() < _RARE),
        "model": 'split = "holdout"' if has_holdout else f'split = "test"\nat_least = {(0.5 + auc) / 2:.2f}',
        "model_marks": f'points = 5\nreference = "{REFERENCE}"  # A column of the fixture that students never get.'
        if has_holdout
        else "points = 2",
    }
    files = {
        f"{kind}s/{name}.toml": Template((_TEMPLATES / f"{kind}.toml.txt").read_text("utf-8"))
        .substitute(values)
        .encode()
        for kind in ("assignment", "rubric")
    }
    return files | {f"fixtures/{name}.csv": as_csv(columns)}
