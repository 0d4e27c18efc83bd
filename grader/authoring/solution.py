"""Solves a release from its own files, with pandas and scikit-learn and none of the grader's arithmetic."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from grader.authoring.reference import Trainer
from grader.authoring.student_copy import Rows, StudentCopy
from grader.course.assignment import Assignment
from grader.course.export import answers_text
from grader.model.data import FOR_CHOOSING, Floats, Ints
from grader.model.submission import File, Submission
from grader.questions.marking import Marking
from grader.questions.threshold import Grid
from grader.reading.submission import ANSWERS

_FORMULAS: dict[str, Callable[[Any], float]] = {
    "sigmoid": lambda f: (
        0.5 + math.tanh(f.logit / 2) / 2 if f.logit > -10 else math.exp(f.logit) / (1 + math.exp(f.logit))
    ),
    "logit": lambda f: math.log(f.probability) - math.log1p(-f.probability),
    "odds_multiplier": lambda f: math.e**f.weight,
    "log_loss": lambda f: sk.log_loss([f.label], [f.probability], labels=[0, 1]),
    "cost_threshold": lambda f: 1 / (1 + f.miss / f.false_alarm),
}
_OF_SCORES: dict[str, Callable[[Any, Any], float]] = {
    "roc_auc": lambda y, p: sk.roc_auc_score(y, p) if 0 < y.sum() < len(y) else math.nan,
    "average_precision": lambda y, p: sk.average_precision_score(y, p) if y.any() else math.nan,
    "brier": lambda y, p: sk.brier_score_loss(y, p, pos_label=1),
    "log_loss": lambda y, p: sk.log_loss(y, p, labels=[0, 1]),
}


def _of_decisions(question: Any, y: Any, alerts: Any, prior: float) -> dict[str, Callable[[], Any]]:
    tn, fp, fn, tp = sk.confusion_matrix(y, alerts, labels=[0, 1]).ravel().tolist()
    nan: dict[str, Any] = {"zero_division": np.nan}
    values = {
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": tn,
        "alerts": tp + fp,
        "alert_fraction": alerts.mean(),
        "rows": len(y),
    }
    values |= {
        "positives": tp + fn,
        "negatives": fp + tn,
        "prevalence": y.mean(),
        "baseline_accuracy": np.bincount(y).max() / len(y),
    }
    return {name: lambda value=value: value for name, value in values.items()} | {
        "accuracy": lambda: sk.accuracy_score(y, alerts),
        "precision": lambda: sk.precision_score(y, alerts, **nan),
        "recall": lambda: sk.recall_score(y, alerts, **nan),
        "specificity": lambda: sk.recall_score(1 - y, 1 - alerts, **nan),
        "false_positive_rate": lambda: sk.recall_score(1 - y, alerts, **nan),
        "balanced_accuracy": lambda: sk.balanced_accuracy_score(y, alerts) if 0 < y.sum() < len(y) else math.nan,
        "f1": lambda: sk.f1_score(y, alerts, **nan),
        "fbeta": lambda: sk.fbeta_score(y, alerts, beta=question.beta, **nan),
        "mcc": lambda: sk.matthews_corrcoef(y, alerts),
        "cost": lambda: question.costs.miss * fn + question.costs.false_alarm * fp,
        "baseline_brier": lambda: _OF_SCORES["brier"](y, np.full(len(y), prior)),
    }


def _best_threshold(rule: Any, y: Any, scores: Floats, tried: Floats, strict: bool) -> float | None:
    positives, negatives = int(y.sum()), int((1 - y).sum())
    tp, fp = (
        len(part) - np.sort(part).searchsorted(tried, "right" if strict else "left")
        for part in (scores[y == 1], scores[y == 0])
    )
    with np.errstate(all="ignore"):
        precision, recall, square = tp / (tp + fp), tp / positives, getattr(rule, "beta", 1) ** 2
        merits: dict[str, Callable[[], Any]] = {
            "recall_floor": lambda: np.where(recall >= rule.at_least, tried, np.nan),
            "precision_floor": lambda: np.where(precision >= rule.at_least, recall, np.nan),
            "min_cost": lambda: -(rule.miss * (positives - tp) + rule.false_alarm * fp),
            "youden": lambda: recall - fp / negatives,
            "break_even": lambda: np.where(tp > 0, -np.abs(precision - recall), np.nan),
            "alert_budget": lambda: np.where((tp + fp) / len(y) <= rule.at_most, tp + fp, np.nan),
        }
        merit = merits.get(rule.name, lambda: (1 + square) * precision * recall / (square * precision + recall))()
    return None if np.isnan(merit).all() else float(tried[np.nanargmax(merit)])


_WITHOUT_LABELS = ("rows", "alerts", "alert_fraction", "positive_class")


@dataclass
class Solver:
    """Answers as a flawless student with these predictions would. Only the keys come from the private rubric."""

    copy: StudentCopy
    markings: Mapping[str, Marking]
    predictions: Mapping[str, Floats]
    """By data: a score for every row."""
    folds: Mapping[str, Mapping[str, Floats]]
    """By selection question: each candidate's out-of-fold probability for every row."""
    thresholds: dict[str, float | None] = field(default_factory=dict)

    @property
    def assignment(self) -> Assignment:
        return self.copy.assignment

    def _rows(self, question: Any, split: str | None) -> tuple[Any, Floats]:
        """Give a split's labels and scores. The labels are `None` if the files do not have them all."""
        table = self.copy.rows[question.data]
        is_own = question.data in self.predictions and not question.score
        scores = self.predictions[question.data] if is_own else table.scores.get(question.score or "score")
        rows = table.of(split)
        labels = None if np.isnan(table.labels[rows]).any() else table.labels[rows].astype(int)
        return labels, np.zeros(len(rows)) if scores is None else scores[rows]

    def _key(self, question: Any) -> Any:
        key = self.markings[question.id].key
        return key[0] if isinstance(key, list) and not getattr(question, "several", False) else key

    def _threshold(self, question: Any) -> Any:
        y, scores = self._rows(question, question.split(self.assignment.data[question.data]))
        if y is None or np.isnan(scores).any():
            return "?"
        tried = np.concatenate([[scores.min() - 1], np.unique(scores), [scores.max() + 1]])[
            question.comparison != ">" :
        ]
        if isinstance(question.candidates, Grid):
            tried = np.round(np.arange(0, 1 + 1e-9, question.candidates.step), 12)
        rule = question.rule or question.by_name[self._key(question)]
        value = self.thresholds[question.id] = _best_threshold(rule, y, scores, tried, question.comparison == ">")
        return {"rule": rule.name, "threshold": value} if question.rules else value

    def _metrics(self, question: Any) -> Any:
        data, (y, scores) = self.assignment.data[question.data], self._rows(question, question.split)
        source = question.source(self.assignment.settings[question.id])
        threshold = (
            self.thresholds.get(source.id)
            if source
            else question.threshold
            if isinstance(question.threshold, float)
            else 0.5
        )
        threshold = math.inf if threshold is None else threshold
        alerts = scores > threshold if (source or question).comparison == ">" else scores >= threshold
        asked = [name for name in question.ask if y is not None or name in _WITHOUT_LABELS]
        if np.isnan(scores).any():
            return {}
        y = np.zeros(len(scores), dtype=int) if y is None else y
        table = self.copy.rows[question.data]
        prior = (table.labels[table.of("train")] if len(table.of("train")) else y).mean()
        recipes = _of_decisions(question, y, alerts.astype(int), prior)
        recipes["positive_class"] = lambda: data.classes[1]
        answer = {name: _OF_SCORES[name](y, scores) if name in _OF_SCORES else recipes[name]() for name in asked}
        return answer | ({"threshold": threshold} if question.threshold == "own" else {})

    def _calibration(self, question: Any) -> Any:
        y, scores = self._rows(question, question.split)
        if y is None or np.isnan(scores).any():
            return {}
        observed, predicted = calibration_curve(
            y, scores, pos_label=1, n_bins=question.bins, strategy=question.strategy
        )
        steps = np.linspace(0, 1, question.bins + 1)
        edges = np.percentile(scores, steps * 100) if question.strategy == "quantile" else steps
        sizes = np.unique(np.digitize(scores, edges[1:-1], right=True), return_counts=True)[1]
        return {
            "predicted": predicted.tolist(),
            "observed": observed.tolist(),
            "ece": np.average(np.abs(observed - predicted), weights=sizes),
        }

    def _selection(self, question: Any) -> Any:
        table, criterion = self.copy.rows[question.data], question.criteria[0]
        scored = [rows for rows, _ in _folds(question, table)]
        answer: dict[str, Any] = {"criterion": criterion} if len(question.criteria) > 1 else {}
        for name, scores in self.folds[question.id].items():
            values = [_OF_SCORES[criterion](table.labels[rows].astype(int), scores[rows]) for rows in scored]
            answer |= {f"{name}_mean": np.mean(values), f"{name}_spread": np.std(values)}
        best = min if criterion in ("brier", "log_loss") else max
        return answer | {"winner": best(question.candidates, key=lambda name: answer[f"{name}_mean"])}

    def answers(self) -> dict[str, Any]:
        kinds: dict[str, Callable[[Any], Any]] = {"threshold": self._threshold, "metrics": self._metrics}
        kinds |= {
            "calibration": self._calibration,
            "selection": self._selection,
            "choice": self._key,
            "number": self._key,
        }
        kinds["formula"] = lambda question: _FORMULAS[question.formula.name](question.formula)
        questions = self.assignment.plan.questions.values()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return {q.id: solve(q) for kind, solve in kinds.items() for q in questions if q.kind == kind}

    def submission(self, answers: Mapping[str, Any] | None = None) -> Submission:
        """Hand in the whole folder, with its templates filled in."""
        files = dict(self.copy.files)
        files[ANSWERS] = answers_text(self.answers() if answers is None else answers, None, None).encode()
        questions = self.assignment.plan.questions
        by_file = {getattr(questions[name], "predictions", ""): columns for name, columns in self.folds.items()}
        for request in self.assignment.requests:
            data = request.data
            if request.columns:
                columns = by_file[request.file]
            elif data.output == "label":
                columns = {"label": np.array(data.classes)[self.predictions[data.name].astype(int)]}
            else:
                columns = {data.output: self.predictions[data.name]}
            files[request.file] = self.copy.filled_in(request.file, data.name, columns)
        return Submission(tuple(File.of(name, content) for name, content in files.items()))


def _folds(question: Any, table: Rows) -> list[tuple[Ints, Ints]]:
    """Give the rows of each fold that is scored, and the rows to fit on for it."""
    may_use = np.isin(table.splits, list(FOR_CHOOSING)) & ~np.isnan(table.labels)
    of_row = np.where(may_use, table.folds, np.nan)
    numbers = np.unique(of_row[~np.isnan(of_row)])
    if question.time_ordered:
        return [((of_row == number).nonzero()[0], (of_row < number).nonzero()[0]) for number in numbers[1:]]
    return [((of_row == number).nonzero()[0], (np.abs(of_row - number) > 0).nonzero()[0]) for number in numbers]


def out_of_fold(question: Any, table: Rows, trainer: Trainer) -> dict[str, Floats]:
    """Stand in for the candidates with the prior and with logistic regressions that are shrunk towards it."""
    prior, logistic = np.full((2, len(table.labels)), np.nan)
    for scored, fitted_on in _folds(question, table):
        prior[scored] = trainer.predict("prior", fitted_on)[scored]
        logistic[scored] = trainer.predict("logistic regression", fitted_on)[scored]
    shares = np.linspace(0, 1, len(question.candidates))
    return {name: prior + share * (logistic - prior) for name, share in zip(question.candidates, shares, strict=True)}
