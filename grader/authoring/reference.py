"""Stock scikit-learn models, fitted on the training rows that students get."""

import io
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from grader.records.data import Bools, Floats, Ints

_MOST_TRAINING_ROWS = 10_000
_MOST_CATEGORIES = 20


def _forest(trees: int) -> Any:
    return RandomForestClassifier(trees, min_samples_leaf=5, random_state=0)


MODELS: dict[str, Callable[[], Any]] = {
    "prior": lambda: DummyClassifier(strategy="prior"),
    "logistic regression": lambda: LogisticRegression(max_iter=1000),
    "random forest": lambda: _forest(60),
    "forest with Platt scaling": lambda: CalibratedClassifierCV(_forest(20), method="sigmoid", cv=3),
    "forest with isotonic regression": lambda: CalibratedClassifierCV(_forest(20), method="isotonic", cv=3),
}


def read_frame(content: bytes, as_text: Collection[str] = ()) -> Any:
    """Read a CSV as a student would. Repeated words are held as categories, which take a tenth of the memory."""
    sample = pd.read_csv(io.BytesIO(content), nrows=2000, skip_blank_lines=False)
    words = [name for name in sample.select_dtypes(exclude=["number", "bool"]) if 2 * sample[name].nunique() < 2000]
    types = {name: "category" for name in words if name not in as_text}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # A column of mixed types is taken as words.
        return pd.read_csv(
            io.BytesIO(content), dtype=types, converters=dict.fromkeys(as_text, str), skip_blank_lines=False
        )


@dataclass(frozen=True)
class Trainer:
    """Features that are scaled and encoded once, from the training rows, for any number of fits."""

    numbers: Floats
    codes: NDArray[np.int8]
    """For each column of words, which of its commonest each row has."""
    labels: Bools
    train: Ints

    @classmethod
    def of(cls, features: Any, train: Ints, labels: Bools) -> "Trainer":
        """`labels` has one for every row, of which only those that are fitted on are used."""
        numbers = features.select_dtypes(include="number").replace([np.inf, -np.inf], np.nan)
        numbers = np.column_stack([numbers.to_numpy(dtype=np.float64), np.zeros(len(features))])
        scaler = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()).fit(numbers[train])
        words = features.select_dtypes(exclude="number")
        codes = np.zeros((len(features), len(words.columns)), dtype=np.int8)
        for place, name in enumerate(words):
            of_row = pd.factorize(words[name], use_na_sentinel=False)[0]
            commonest = np.argsort(-np.bincount(of_row[train]), kind="stable")[: _MOST_CATEGORIES - 1]
            code_of = np.zeros(of_row.max() + 1, dtype=np.int8)  # Code 0 is for all the rarer words.
            code_of[commonest] = np.arange(1, len(commonest) + 1)
            codes[:, place] = code_of[of_row]
        return cls(scaler.transform(numbers).astype(np.float32), codes, labels, train)

    def _matrix(self, rows: Ints) -> Floats:
        """One-hot encode these rows. The whole table at once could take gigabytes."""
        levels = self.codes.max(axis=0, initial=0) + 1
        hot = [self.codes[rows, place, None] == np.arange(count) for place, count in enumerate(levels)]
        return np.hstack([self.numbers[rows], *hot], dtype=np.float32)

    def predict(self, model: str, rows: Ints | None = None) -> Floats:
        """Fit on these rows, by default the training split, and give a probability for every row."""
        rows = self.train if rows is None else rows
        rows = rows[:: -(-len(rows) // _MOST_TRAINING_ROWS)]
        if np.bincount(self.labels[rows], minlength=2).min() < 3:
            return np.full(len(self.labels), self.labels[rows].mean())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fitted = MODELS[model]().fit(self._matrix(rows), self.labels[rows])
        pieces = np.array_split(np.arange(len(self.labels)), 1 + len(self.labels) // _MOST_TRAINING_ROWS)
        return np.concatenate([fitted.predict_proba(self._matrix(piece))[:, 1] for piece in pieces]).astype(float)
