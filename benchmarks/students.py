"""Chooses thresholds the way notebooks do, with numpy and scikit-learn. It shares no code with the grader."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import make_scorer, precision_recall_curve, roc_curve
from sklearn.model_selection import TunedThresholdClassifierCV

from benchmarks.worlds import Split

RULES = {
    "recall_floor": {"at_least": 0.9},
    "max_f1": {},
    "youden": {},
    "min_cost": {"miss": 5, "false_alarm": 1},
    "precision_floor": {"at_least": 0.6},
    "max_fbeta": {"beta": 2},
    "break_even": {},
    "alert_budget": {"at_most": 0.1},
}


def merit(rule: str, tp: np.ndarray, fp: np.ndarray, labels: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Larger is better; NaN is not allowed."""
    positives, negatives, setting = labels.sum(), (1 - labels).sum(), RULES.get(rule, {})
    with np.errstate(all="ignore"):
        precision, recall, square = tp / (tp + fp), tp / positives, setting.get("beta", 1) ** 2
        if rule == "recall_floor":
            return np.where(recall >= setting["at_least"], thresholds, np.nan)
        if rule == "precision_floor":
            return np.where(precision >= setting["at_least"], recall, np.nan)
        if rule == "youden":
            return recall - fp / negatives
        if rule == "min_cost":
            return -(setting["miss"] * (positives - tp) + setting["false_alarm"] * fp)
        if rule == "break_even":
            return np.where(tp > 0, -np.abs(precision - recall), np.nan)
        if rule == "alert_budget":
            return np.where((tp + fp) / len(labels) <= setting["at_most"], tp + fp, np.nan)
        return (1 + square) * precision * recall / (square * precision + recall + 1e-12)


class Tried(NamedTuple):
    thresholds: np.ndarray
    tp: np.ndarray
    fp: np.ndarray


def loop(thresholds: Callable[[Split], np.ndarray], strict: bool = False) -> Callable[[Split], Tried]:
    def search(split: Split) -> Tried:
        tried, counts = np.asarray(thresholds(split)), []
        positives, negatives = split.scores[split.labels == 1], split.scores[split.labels == 0]
        for threshold in tried:
            counts.append(
                [np.count_nonzero(s > threshold if strict else s >= threshold) for s in (positives, negatives)]
            )
        return Tried(tried, *np.array(counts).reshape(-1, 2).T)

    return search


def pr_curve(split: Split) -> Tried:
    _, recall, thresholds = precision_recall_curve(*split)
    tp = np.rint(recall[:-1] * split.labels.sum())
    return Tried(thresholds, tp, len(split.scores) - np.sort(split.scores).searchsorted(thresholds) - tp)


def roc(split: Split) -> Tried:
    false_positive_rate, recall, thresholds = roc_curve(*split)
    return Tried(
        thresholds, np.rint(recall * split.labels.sum()), np.rint(false_positive_rate * (1 - split.labels).sum())
    )


def midpoints(split: Split) -> Tried:
    curve = pr_curve(split)
    return Tried((curve.thresholds[1:] + curve.thresholds[:-1]) / 2, curve.tp[1:], curve.fp[1:])


class _Fitted(ClassifierMixin, BaseEstimator):
    def fit(self, scores: np.ndarray, labels: np.ndarray) -> "_Fitted":
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, scores: np.ndarray) -> np.ndarray:
        return np.hstack([1 - scores, scores])

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return (scores[:, 0] >= 0.5).astype(int)


def tuned(split: Split) -> Tried:
    """Run scikit-learn's own tuner, with a scorer that records both counts."""
    scorer, scores = (
        make_scorer(lambda y, alerts: (y & alerts).sum() * 2**20 + ((1 - y) & alerts).sum()),
        split.scores[:, None],
    )
    tuner = TunedThresholdClassifierCV(
        _Fitted().fit(scores, split.labels), scoring=scorer, cv="prefit", refit=False, store_cv_results=True
    )
    results = tuner.fit(scores, split.labels).cv_results_
    return Tried(results["thresholds"], *np.divmod(np.rint(results["scores"]), 2**20))


class Habit(NamedTuple):
    search: Callable[[Split], Tried]
    decimals: int | None = None
    strict: bool = False
    last_tie: bool = False
    notebooks: float = 0
    """How many of 36 public notebooks it stands for."""
    is_accepted: bool = True


def _grid(values: np.ndarray, decimals: int | None = None, **habit: object) -> Habit:
    return Habit(loop(lambda _: values, habit.get("strict", False)), decimals, **habit)


HABITS = {
    "pr curve": Habit(pr_curve, notebooks=1),
    "pr curve, 6 decimals": Habit(pr_curve, 6),
    "pr curve, 4 decimals": Habit(pr_curve, 4, notebooks=1),
    "pr curve, 3 decimals": Habit(pr_curve, 3, notebooks=1),
    "pr curve, 2 decimals": Habit(pr_curve, 2, last_tie=True, notebooks=1),
    "roc curve": Habit(roc),
    "roc curve, 4 decimals": Habit(roc, 4, notebooks=1),
    "midpoints": Habit(midpoints),
    "tuner": Habit(tuned),
    "tuner, 3 decimals": Habit(tuned, 3),
    "arange 0.01": _grid(np.arange(0, 1, 0.01), 2, notebooks=7),
    "arange 0.01 from 0.01": _grid(np.arange(0.01, 1, 0.01), notebooks=4),
    "linspace 101": _grid(np.linspace(0, 1, 101), 2, last_tie=True, notebooks=3),
    "arange 0.01, >": _grid(np.arange(0, 1.01, 0.01), 2, strict=True, notebooks=3),
    "linspace 100": _grid(np.linspace(0, 1, 100), 4, notebooks=2),
    "arange 0.005": _grid(np.arange(0.005, 1, 0.005), 3, notebooks=2),
    "arange 0.001": _grid(np.arange(0, 1, 0.001), 3, notebooks=2),
    "list of tenths": _grid(np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]), notebooks=4, is_accepted=False),
    "list of twentieths": _grid(np.arange(1, 20) / 20, notebooks=3, is_accepted=False),
}


def choose(habit: Habit, tried: Tried, rule: str, labels: np.ndarray) -> float | None:
    """Give the unrounded threshold, as the numpy scalar that the notebook holds."""
    merits = merit(rule, tried.tp, tried.fp, labels, tried.thresholds)
    if np.isnan(merits).all():
        return None
    return tried.thresholds[len(merits) - 1 - np.nanargmax(merits[::-1]) if habit.last_tie else np.nanargmax(merits)]


def answers(habit: Habit, threshold: float, test: Split) -> dict:
    """Report the threshold as the habit does, and the test results from the unrounded value."""
    alerts = test.scores > threshold if habit.strict else test.scores >= threshold
    tp, fp = int(test.labels[alerts].sum()), int((1 - test.labels[alerts]).sum())
    positives = int(test.labels.sum())
    report = {"tp": tp, "fp": fp, "fn": positives - tp, "tn": len(alerts) - positives - fp}
    report |= {"precision": round(tp / (tp + fp), 5) if tp + fp else None, "recall": round(tp / positives, 5)}
    return {
        "cutoff": float(threshold if habit.decimals is None else round(threshold, habit.decimals)),
        "report": report,
    }
