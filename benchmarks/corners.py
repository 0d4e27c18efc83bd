"""Writes simulated work that is large in one way only, such as in its variants, questions, columns or essays."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from benchmarks.harness import write_assignment
from grader.course.assignment import Assignment
from grader.course.definition import load_definition
from grader.course.folder import Course
from grader.course.loading import AssignmentLoader
from grader.engine.grading import mark
from grader.records.submission import File, Submission

EXAMPLES = Path(__file__).parent.parent / "fixtures" / "examples"
COUNTS = {"counts": {"tp": 37, "fp": 11, "fn": 19, "tn": 233}}


def _hand_in(folder: Path, number: int, answers: dict) -> Path:
    own = folder / f"s{number:05d}"
    own.mkdir(parents=True)
    (own / "answers.json").write_text(json.dumps({"answers": answers}))
    return own


def _expected(assignment: Assignment, answers: dict) -> dict:
    """Mend the numbers by the grader's own report. This times the grader, and is no check of it."""
    for _ in ("thresholds", "what follows from them"):
        report = mark(assignment, Submission((File.of("answers.json", json.dumps(answers).encode()),)))
        computed = (result for result in report.questions if result.data)
        answers = answers | {result.id: {field.name: field.expected for field in result.fields} for result in computed}
    return answers


def variants(folder: Path, students: int) -> None:
    """Each has 16,000 scored rows of their own. One in three hands in the answers that fit the author's rows."""
    course = folder / "course"
    new = [sys.executable, "-m", "grader", "new", "speed", "--from", "fraud-threshold", "--course", course]
    subprocess.run(new, check=True, stdout=subprocess.DEVNULL)
    toml = course / "assignments/speed.toml"
    toml.write_text("variants = true\n" + toml.read_text())
    (folder / "roster.csv").write_text("student\n" + "".join(f"s{n:05d}\n" for n in range(students * 6 // 5)))
    answers = json.loads((EXAMPLES / "fraud-threshold/right/answers.json").read_text())["answers"]
    loader = AssignmentLoader(load_definition(Course(course), "speed"))
    for number in range(students):
        own = answers if number % 3 == 2 else _expected(loader.load(f"s{number:05d}"), answers)
        _hand_in(folder / "class", number, own)


def questions(folder: Path, count: int, seed: int) -> None:
    """Write two classes of 100: `right/` and `wrong/`."""
    rng, right = np.random.default_rng(seed), {"precision": 0.771, "recall": 0.661, "f1": 0.712, "accuracy": 0.9}
    asked = [{"id": f"q{n}", "kind": "metrics", "ask": list(right)} for n in range(count)]
    write_assignment(folder / "course", "speed", COUNTS, asked)
    for number in range(100):
        _hand_in(folder / "right", number, {each["id"]: right for each in asked})
        guesses = {each["id"]: dict(zip(right, rng.random(4).round(3), strict=True)) for each in asked}
        _hand_in(folder / "wrong", number, guesses)


def columns(folder: Path, count: int, seed: int) -> None:
    """Write `table.csv`, with 7,000 rows."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(7000, count)).round(4)).add_prefix("x")
    labels = rng.random(7000) < expit(table.iloc[:, :8].sum(axis=1) - 1)
    folder.mkdir(parents=True)
    table.assign(outcome=labels.astype(int)).to_csv(folder / "table.csv", index=False)


def essays(folder: Path, students: int, seed: int) -> None:
    """Each has about 8,000 characters."""
    rng, words = np.random.default_rng(seed), ["recall", "the", "threshold", "falls,", "cost", "of", "an", "alert.\n"]
    asked = [{"id": "recall", "kind": "metrics", "ask": ["recall"]}, {"id": "essay", "kind": "text"}]
    write_assignment(folder / "course", "speed", COUNTS, asked)
    for number in range(students):
        _hand_in(folder / "class", number, {"recall": 0.661, "essay": " ".join(rng.choice(words, 1400))})


def _guessing_class(folder: Path, fields: list[str], ids: list[str], rng: np.random.Generator, predict) -> None:
    for number in range(50):
        own = _hand_in(folder / "class", number, {"report": dict(zip(fields, rng.random(len(fields)), strict=True))})
        pd.DataFrame({"id": ids, **predict()}).to_csv(own / "predictions.csv", index=False, float_format="%.6g")


def classes(folder: Path, count: int, seed: int) -> None:
    """Write 50 students with 4,000 rows, whose every answer is wrong."""
    rng, names, ids = np.random.default_rng(seed), [f"c{n}" for n in range(count)], [f"r{n}" for n in range(4000)]
    logits, ask = rng.normal(0, 2, (4000, count)), ["accuracy", "macro_f1", "log_loss", "macro_roc_auc"]
    table = pd.DataFrame({"id": ids, "label": np.take(names, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1))})
    data = {"file": "d.csv", "task": "multiclass", "predictions": "predictions.csv"}
    write_assignment(folder / "course", "speed", data, [{"id": "report", "kind": "metrics", "ask": ask}], table)
    _guessing_class(
        folder, ask, ids, rng, lambda: dict(zip(names, softmax(rng.normal(logits, 0.6), axis=1).T, strict=True))
    )


def groups(folder: Path, count: int, seed: int) -> None:
    """Write 50 students with 4,000 rows, whose every answer is wrong."""
    rng, names, ids = np.random.default_rng(seed), [f"g{n}" for n in range(count)], [f"r{n}" for n in range(4000)]
    logit, ask = rng.normal(-1, 1.6, 4000), ["precision", "recall", "roc_auc"]
    labels = (rng.random(4000) < expit(logit)).astype(int)
    table = pd.DataFrame({"id": ids, "group": rng.choice(names, 4000), "label": labels})
    asked = [{"id": "report", "kind": "metrics", "by": "group", "threshold": 0.3, "ask": ask}]
    write_assignment(folder / "course", "speed", {"file": "d.csv", "predictions": "predictions.csv"}, asked, table)
    fields = [f"{name}_{metric}" for name in names for metric in ask]
    _guessing_class(folder, fields, ids, rng, lambda: {"probability": expit(rng.normal(logit, 0.6))})


def untidy(folder: Path, rows: int, seed: int) -> None:
    """Write one student's predictions in four ways."""
    rng, ids = np.random.default_rng(seed), [f"{row:07d}" for row in range(rows)]
    clean = pd.DataFrame({"id": ids, "probability": rng.random(rows)})
    table = pd.DataFrame({"id": ids, "label": (rng.random(rows) < clean["probability"]).astype(int)})
    asked = [{"id": "auc", "kind": "metrics", "ask": ["roc_auc"]}]
    write_assignment(folder / "course", "speed", {"file": "d.csv", "predictions": "predictions.csv"}, asked, table)
    texts = {
        "clean": clean.to_csv(index=False),
        "three bad cells": clean.assign(probability=clean["probability"].mask(clean.index < 3)).to_csv(index=False),
        "decimal commas": clean.to_csv(index=False, sep=";", decimal=","),
        "ids without their zeros": clean.assign(id=range(rows)).to_csv(index=False),
    }
    for name, text in texts.items():
        (_hand_in(folder / name, 0, {"auc": 0.833}) / "predictions.csv").write_text(text)
