"""The metrics of regression: their names, how each is computed, and what follows from what."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from grader.records.data import Floats
from grader.tasks.metric import Convention, Metric
from grader.tasks.sample import Consequence, Sample

_FARTHEST_SLIP = 3
"""An error that is off by more than this factor, for no known reason, is invented."""


def _explained(sse: float, sample: "RegressionSample", about: float) -> float | None:
    total = float(np.square(sample.labels - about).sum())
    return 1 - sse / total if total and (sample.labels != about).any() else None


def _r2(sample: "RegressionSample") -> float | None:
    if len(sample.labels) < 2:
        return None
    if sample.is_constant:
        return float(sample.sse == 0)  # As scikit-learn has it.
    return _explained(sample.sse, sample, float(sample.labels.mean()))


def _adjusted(r2: float | None, sample: "RegressionSample") -> float | None:
    rows = len(sample.labels)
    freedom = rows - 1 - (sample.options.predictors or 0)
    return None if r2 is None or freedom <= 0 else 1 - (1 - r2) * (rows - 1) / freedom


def _squared_correlation(sample: "RegressionSample") -> float | None:
    if sample.is_constant or np.ptp(sample.predicted) == 0:
        return None
    return float(np.corrcoef(sample.labels, sample.predicted)[0, 1]) ** 2


def _median(values: Floats) -> float:
    """Of one or more finite values. `np.median` takes twice as long, and loads numpy's masked arrays."""
    middle = [(len(values) - 1) // 2, len(values) // 2]
    low, high = np.partition(values, middle)[middle].tolist()
    return float(low + high) / 2


def _rmsle(sample: "RegressionSample") -> float | None:
    if min(sample.labels.min(), sample.predicted.min()) <= -1:
        return None
    return math.sqrt(np.square(np.log1p(sample.predicted) - np.log1p(sample.labels)).mean())


def _error(
    label: str, formula: str, compute: Callable[["RegressionSample"], Any], aliases: str, note: str = ""
) -> Metric:
    return Metric(label, "decisions", formula, compute, aliases, sign=-1, note=note)


def _of_baseline(name: str, label: str) -> Metric:
    formula = f"the {label} of giving every row the mean of the training labels"
    note = (
        "The baseline gives every row the mean of the training labels or, if there are no training rows, the mean of "
        "these rows' labels."
    )
    return Metric(f"baseline {label}", "labels", formula, lambda s: s.baseline.value(name), sign=0, note=note)


# fmt: off
METRICS: dict[str, Metric] = {
    "sse": _error("sum of squared errors", "the sum of (prediction − label)²", lambda s: s.sse, "rss"),
    "mse": _error("MSE", "the mean of (prediction − label)²", lambda s: s.sse / len(s.labels), "meansquarederror"),
    "rmse": _error("RMSE", "the root of the mean of (prediction − label)²",
                   lambda s: math.sqrt(s.sse / len(s.labels)), "rootmeansquarederror"),
    "mae": _error("MAE", "the mean of |prediction − label|",
                  lambda s: float(np.abs(s.errors).mean()), "meanabsoluteerror"),
    "median_absolute_error": _error("median absolute error", "the median of |prediction − label|",
                                    lambda s: _median(np.abs(s.errors)), "medae"),
    "rmsle": _error("RMSLE", "the root of the mean of (ln(1 + prediction) − ln(1 + label))²", _rmsle,
                    "rootmeansquaredlogerror",
                    "RMSLE takes ln(1 + value), and is undefined if any label or prediction is −1 or less."),
    "r2": Metric("R²", "decisions", "1 − SSE / the sum of (label − mean label)²", _r2, "rsquared r2score r^2 rsq",
                 note="R² compares the model with the mean label of the scored rows, as `r2_score` does."),
    "adjusted_r2": Metric("adjusted R²", "decisions", "1 − (1 − R²)(n − 1) / (n − 1 − predictors)",
                          lambda s: _adjusted(s.value("r2"), s), "adjr2 r2adj adjustedrsquared"),
    "rows": Metric("number of rows", "labels", "the number of rows", lambda s: len(s.labels), "n total samplesize",
                   is_count=True, sign=0),
    "training_mean": Metric("training mean", "labels", "the mean of the training labels",
                            lambda s: float(s.training.mean()), "trainmean baselineprediction", sign=0),
    "baseline_sse": _of_baseline("sse", "sum of squared errors"),
    "baseline_mse": _of_baseline("mse", "MSE"),
    "baseline_rmse": _of_baseline("rmse", "RMSE"),
    "baseline_mae": _of_baseline("mae", "MAE"),
}
# fmt: on
CONVENTIONS = {
    "r2-about-training-mean": Convention(
        "R² is 1 − SSE / the sum of (label − mean of the training labels)².",
        {"r2": lambda s: _explained(s.sse, s, float(s.training.mean()))},
    ),
    "squared-correlation": Convention(
        "R² is the squared correlation of the labels and the predictions.", {"r2": _squared_correlation}
    ),
}


@dataclass(frozen=True, eq=False)
class RegressionSample(Sample):
    metrics = METRICS
    sources = frozenset({"sse", "mse", "rmse", "baseline_sse", "baseline_mse", "baseline_rmse", "r2"})
    known_conventions = CONVENTIONS

    @cached_property
    def errors(self) -> Floats:
        errors: Floats = self.predicted - self.labels
        return errors

    @cached_property
    def sse(self) -> float:
        return float(np.square(self.errors).sum())

    @property
    def is_constant(self) -> bool:
        return bool(np.ptp(self.labels) == 0)

    @cached_property
    def baseline(self) -> "RegressionSample":
        return replace(self, predicted=np.full(len(self.labels), self.training.mean()))

    def other_values(self, metric: str) -> Iterable[Any]:
        return [None] if metric in ("r2", "adjusted_r2") and self.is_constant else []

    def consequences(self, given: Mapping[str, Any], is_explained: Callable[[str], bool]) -> Iterator[Consequence]:
        """Each of these is one step from an earlier one, so the first wrong one is the slip, and the rest follow."""
        rows, about_training = len(self.labels), "r2-about-training-mean" in self.options.conventions
        for prefix in ("", "baseline_"):
            for place, source in enumerate(("sse", "mse", "rmse")):
                if (own := given.get(prefix + source)) is None or own <= 0:
                    continue
                true = self.value(prefix + source)
                is_near = true / _FARTHEST_SLIP <= own <= true * _FARTHEST_SLIP and own != 1
                if not is_near and not is_explained(prefix + source):
                    continue
                sse = {"sse": own, "mse": own * rows, "rmse": own**2 * rows}[source]
                later = {"mse": sse / rows, "rmse": math.sqrt(sse / rows)}
                yield from (Consequence(prefix + name, later[name], prefix + source) for name in list(later)[place:])
                if not prefix and "squared-correlation" not in self.options.conventions:
                    about = float((self.training if about_training else self.labels).mean())
                    yield Consequence("r2", _explained(sse, self, about), source)
        if about_training and given.get("baseline_sse"):
            yield Consequence("r2", 1 - (given.get("sse") or self.sse) / given["baseline_sse"], "baseline_sse")
        if given.get("r2") not in (None, 1):
            yield Consequence("adjusted_r2", _adjusted(given["r2"], self), "r2")
