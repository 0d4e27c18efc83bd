"""Stock scikit-learn models, fitted on the training rows that students get."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from grader.course.export import public_table
from grader.course.sources import Source
from grader.model.data import Bools, Floats, Ints
from grader.model.text import squash

_MOST_TRAINING_ROWS = 10_000


def _forest(trees: int) -> Any:
    return RandomForestClassifier(trees, min_samples_leaf=5, random_state=0)


MODELS: dict[str, Callable[[], Any]] = {
    "prior": lambda: DummyClassifier(strategy="prior"),
    "logistic regression": lambda: LogisticRegression(max_iter=1000),
    "random forest": lambda: _forest(60),
    "forest with Platt scaling": lambda: CalibratedClassifierCV(_forest(20), method="sigmoid", cv=3),
    "forest with isotonic regression": lambda: CalibratedClassifierCV(_forest(20), method="isotonic", cv=3),
}


def features_of(source: Source) -> Any:
    """Give the columns that a student may fit on."""
    frame = pd.read_csv(io.BytesIO(public_table(source) or b""), low_memory=False).replace([np.inf, -np.inf], np.nan)
    names = source.spec.columns
    special = {squash(name) for name in (names.id, names.split, names.label, names.fold, *source.spec.sealed_columns)}
    return frame[[name for name in frame if squash(name) not in special and frame[name].notna().any()]]


@dataclass(frozen=True)
class Trainer:
    """Features that are scaled and encoded once, from the training rows, for any number of fits."""

    matrix: Floats
    labels: Bools
    train: Ints

    @classmethod
    def of(cls, features: Any, train: Ints, train_labels: Bools) -> "Trainer":
        words = features.select_dtypes(exclude="number").columns
        features = features.astype(dict.fromkeys(words, str)).assign(**{" constant": 0.0})
        encoder = make_column_transformer(
            (
                make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()),
                make_column_selector(dtype_include="number"),
            ),
            (OneHotEncoder(handle_unknown="ignore", max_categories=20, sparse_output=False), list(words)),
        )
        labels = np.zeros(len(features), dtype=bool)
        labels[train] = train_labels
        return cls(encoder.fit(features.iloc[train]).transform(features), labels, train)

    def predict(self, model: str, rows: Ints | None = None) -> Floats:
        """Fit on these rows, by default the training split, and give a probability for every row."""
        rows = self.train if rows is None else rows
        rows = rows[:: -(-len(rows) // _MOST_TRAINING_ROWS)]
        if np.bincount(self.labels[rows], minlength=2).min() < 3:
            return np.full(len(self.labels), self.labels[rows].mean())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fitted = MODELS[model]().fit(self.matrix[rows], self.labels[rows])
        return np.asarray(fitted.predict_proba(self.matrix)[:, 1], dtype=float)
