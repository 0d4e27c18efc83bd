"""Looks through an assignment's data for what would make its marks mean less."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from grader.authoring.reference import Trainer
from grader.course.sources import Source
from grader.model.data import Bools, Dataset
from grader.model.text import counted

_FEW = 10


class Remark(NamedTuple):
    is_fault: bool
    """A fault makes the assignment unsound. Anything else is a warning."""
    where: str
    message: str


def _strength(values: Any, labels: Bools) -> float:
    """Give the AUC of one column by itself, whichever way it points."""
    if not pd.api.types.is_numeric_dtype(values):
        values = values.astype(str).fillna("")
        if values.nunique() > len(values) / 20:
            return 0.5
        values = pd.Series(labels, index=values.index).groupby(values).transform("mean")
    numbers = values.astype(float)
    auc = float(roc_auc_score(labels, numbers.fillna(numbers.min() - 1).fillna(0)))
    return max(auc, 1 - auc)


def _giveaways(data: Dataset, features: Any) -> Iterator[tuple[bool, str]]:
    splits = [split for split in data.labels if split != "train"]
    rows, labels = np.concatenate([data.splits[s] for s in splits]), np.concatenate([data.labels[s] for s in splits])
    if min(labels.sum(), (~labels).sum()) < _FEW:
        return
    strengths = {name: _strength(features[name].iloc[rows], labels) for name in features}
    advice = "If it is known only after the outcome, remove it (`grader new --drop`), or list it in sealed_columns."
    for name, strength in strengths.items():
        if strength >= 0.999:
            yield (
                bool(data.sealed),
                f'"{name}" gives the label away: by itself it has an AUC of {strength:.3f}. {advice}',
            )
    if len(strengths) < 2 or "train" not in data.labels or max(strengths.values()) >= 0.999:
        return

    def auc(columns: Any) -> float:
        trainer = Trainer.of(columns, data.splits["train"], data.labels["train"])
        return float(roc_auc_score(labels, trainer.predict("logistic regression")[rows]))

    # A subtler leak is a column that is strong alone, and without which a model misranks twice as many pairs.
    strong = [name for name in sorted(strengths, key=strengths.__getitem__)[-3:] if strengths[name] >= 0.75]
    whole = auc(features) if strong else 0
    for name in strong:
        rest, best = auc(features.drop(columns=name)), max(whole, strengths[name])
        if best - rest >= max(0.1, 1 - best):
            yield (
                False,
                f'"{name}" may give the label away: the AUC is {best:.2f} with it and {rest:.2f} without. {advice}',
            )


def _repeats(data: Dataset, features: Any) -> Iterator[str]:
    split_of = np.zeros(len(features), dtype=int)
    for number, rows in enumerate(data.splits.values()):
        split_of[rows] = number
    alike = pd.Series(split_of).groupby(pd.util.hash_pandas_object(features, index=False).to_numpy())
    if repeated := int((alike.transform("nunique") > 1).sum()):
        yield f"{counted(repeated, 'row')} have the same features as a row in another split. A model can memorise them."


def inspect_data(source: Source, features: Any) -> Iterator[Remark]:
    """`features` is `None` where students fit nothing."""
    data, where = source.dataset, f'data "{source.dataset.name}"'
    if source.table is None:
        return
    yield from (Remark(False, where, assumption) for _, assumption in source.table.assumed)
    for split, labels in data.labels.items():
        fewest = int(min(labels.sum(), (~labels).sum()))
        if fewest < _FEW:
            yield Remark(
                not fewest,
                where,
                f"{split} has {counted(fewest, 'row')} of its rarer class, too few to measure anything.",
            )
        elif split in data.sealed and _strength(pd.Series(np.arange(len(labels))), labels) > 0.95:
            yield Remark(True, where, f"The rows of {split} are sorted by label, which gives the sealed labels away.")
    if features is not None and len(features.columns):
        yield from (Remark(is_fault, where, message) for is_fault, message in _giveaways(data, features))
        yield from (Remark(False, where, message) for message in _repeats(data, features))
