"""Writes simulated classes for timing. Every student has their own scores, and one in three is wrong or test-tuned."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import metrics

from benchmarks.harness import write_assignment

ASK = [
    "tp",
    "fp",
    "fn",
    "tn",
    "accuracy",
    "precision",
    "recall",
    "f1",
    "roc_auc",
    "average_precision",
    "brier",
    "log_loss",
]
QUESTIONS = [
    {"id": "cutoff", "kind": "threshold", "rule": {"name": "recall_floor", "at_least": 0.9}},
    {"id": "report", "kind": "metrics", "split": "test", "threshold": "cutoff", "ask": ASK},
]
CONDUCT = ["right", "rounded", "test-tuned", "right", "rounded", "wrong rule", "right", "right", "swapped"]


def _answers(conduct: str, labels: np.ndarray, scores: np.ndarray) -> dict:
    half = len(labels) // 2
    rows = slice(half, None) if conduct == "test-tuned" else slice(half)
    precision, recall, thresholds = metrics.precision_recall_curve(labels[rows], scores[rows])
    threshold = (
        thresholds[(precision * recall / (precision + recall + 1e-12))[:-1].argmax()]
        if conduct == "wrong rule"
        else thresholds[recall[:-1] >= 0.9].max()
    )
    labels, scores = labels[half:], scores[half:]
    pair = (scores >= threshold, labels) if conduct == "swapped" else (labels, scores >= threshold)
    tn, fp, fn, tp = metrics.confusion_matrix(*pair).ravel().tolist()
    ratios = [(tp + tn) / half, tp / (tp + fp), tp / (tp + fn), 2 * tp / (2 * tp + fp + fn)]
    ratios += [
        f(labels, scores)
        for f in (metrics.roc_auc_score, metrics.average_precision_score, metrics.brier_score_loss, metrics.log_loss)
    ]
    report = dict(zip(ASK, [tp, fp, fn, tn, *(round(value, 4) for value in ratios)], strict=True))
    return {"answers": {"cutoff": round(threshold, 4) if conduct == "rounded" else threshold, "report": report}}


def prediction_class(folder: Path, students: int, rows: int, seed: int) -> None:
    """Write `course/` with the assignment `speed`, and `class/`. One student in five has shuffled their rows."""
    rng = np.random.default_rng(seed)
    logit, ids = rng.normal(-2.2, 1.6, rows), [f"r{row:07d}" for row in range(rows)]
    labels = (rng.random(rows) < expit(logit)).astype(int)
    table = pd.DataFrame({"id": ids, "split": np.repeat(["validation", "test"], rows // 2), "label": labels})
    write_assignment(folder / "course", "speed", {"file": "d.csv", "predictions": "predictions.csv"}, QUESTIONS, table)
    for number in range(students):
        scores, own = expit(logit + rng.normal(0, 0.6, rows)), folder / "class" / f"s{number:05d}"
        own.mkdir(parents=True)
        predictions = pd.DataFrame({"id": ids, "probability": scores})
        (predictions.sample(frac=1, random_state=number) if number % 5 == 4 else predictions).to_csv(
            own / "predictions.csv", index=False
        )
        (own / "answers.json").write_text(json.dumps(_answers(CONDUCT[number % len(CONDUCT)], labels, scores)))


def repeated(examples: Path, folder: Path, students: int) -> None:
    """Make a large class out of copies of a small one."""
    originals = sorted(examples.iterdir())
    for number in range(students):
        shutil.copytree(
            originals[number % len(originals)],
            folder / f"s{number:06d}",
            copy_function=lambda a, b: Path(b).hardlink_to(a),
        )
