"""Checks on generated data: test-tuned thresholds in variants, and models that were fitted on the test rows."""

import io
import shutil
import tempfile
import warnings
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks import students
from benchmarks.harness import in_parallel, share
from benchmarks.worlds import Split
from grader import grade
from grader.course.definition import load_definition
from grader.course.export import answers_text, public_table
from grader.course.folder import Course
from grader.course.loading import load
from grader.engine.grading import mark
from grader.records.submission import File, Submission

ROOT = Path(__file__).parents[1]
FEATURES = ["distance_km", "items", "queue_length", "crew_size", "rain", "promised_hours"]
MODELS = {
    "random forest": RandomForestClassifier(random_state=0),
    "boosting": HistGradientBoostingClassifier(random_state=0),
    "forest of depth 5": RandomForestClassifier(50, max_depth=5, random_state=0),
    "tree of depth 6": DecisionTreeClassifier(max_depth=6, random_state=0),
    "15 neighbours": make_pipeline(StandardScaler(), KNeighborsClassifier(15)),
    "naive Bayes": GaussianNB(),
    "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
}


def with_variants(folder: Path) -> Path:
    for part in ("assignments", "rubrics"):
        shutil.copytree(ROOT / part, folder / part)
    for file in (folder / "assignments").iterdir():
        file.write_text("variants = true\n" + file.read_text())
    return folder


def tuned_on_test(course: Path, student: str) -> list[dict]:
    assignment = load(load_definition(Course(course), "fraud-threshold"), student)
    data = pd.read_csv(io.BytesIO(public_table(assignment.sources["cards"]))).query("split == 'test'")
    test, rows = Split(data["label"].to_numpy(), data["score"].to_numpy()), []
    for habit in (habit for habit in students.HABITS.values() if habit.is_accepted):
        tried = habit.search(test)
        floor = students.choose(habit, tried, "recall_floor", test.labels)
        cheapest = tried.thresholds[(10 * tried.fp - 100 * tried.tp).argmin()]
        answers = {
            name: students.answers(habit, t, test)["cutoff"]
            for name, t in (("floor", floor), ("cheapest", cheapest))
            if t is not None
        }
        report = mark(assignment, Submission((File.of("answers.json", answers_text(answers, None, None).encode()),)))
        rows += [{"keeps": question.score > 0} for question in report.questions if question.id in answers]
    return rows


def fitted_on_test(course: Path, student: str, models: dict = MODELS) -> list[dict]:
    warnings.simplefilter("ignore")
    data = pd.read_csv(
        io.BytesIO(public_table(load(load_definition(Course(course), "late-jobs"), student).sources["jobs"]))
    )
    validation, rows = data["split"] == "validation", []

    def fit(model: object, *splits: str) -> np.ndarray:
        used = data[data["split"].isin(splits)]
        return clone(model).fit(used[FEATURES], used["label"]).predict_proba(data[FEATURES])[:, 1]

    for name, model in models.items():
        plain, labels = fit(model, "train"), data["label"][validation]
        ways = {
            "train": plain,
            "train and validation": fit(model, "train", "validation"),
            "Platt": LogisticRegression().fit(plain[validation, None], labels).predict_proba(plain[:, None])[:, 1],
            "isotonic": IsotonicRegression(out_of_bounds="clip").fit(plain[validation], labels).predict(plain),
            "train and test": fit(model, "train", "test"),
        }
        for way, scores in ways.items():
            report = grade(
                "late-jobs",
                predictions=pd.DataFrame({"id": data["id"], "probability": scores}),
                course=course,
                student=student,
            )
            assert report.hashes.scores, report.findings
            rows.append({"model": name, "honest": way != "train and test", "flagged": bool(report.flags)})
    return rows


@click.command()
@click.option("--seed", default="9000")
def main(seed: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        course, names = with_variants(Path(folder)), [f"{seed}-{number}" for number in range(200)]
        print(
            "Test-tuned thresholds that keep their marks in 200 variants:",
            share(pd.DataFrame(in_parallel(partial(tuned_on_test, course), names))["keeps"]),
        )
        results = pd.DataFrame(in_parallel(partial(fitted_on_test, course), names[:100]))
    print("Honest models flagged:", share(results[results["honest"]]["flagged"]))
    for model, rows in results[~results["honest"]].groupby("model"):
        print(f"Fitted on test and flagged, {model}: {share(rows['flagged'])}")


if __name__ == "__main__":
    main()
