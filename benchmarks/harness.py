"""Puts simulated work through the grader, from files' bytes to the report."""

import json
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
import tomlkit
from threadpoolctl import threadpool_limits

from grader.course.assignment import Plan, load_plan
from grader.course.folder import Course
from grader.engine.grading import grade
from grader.model.report import Report
from grader.model.submission import File, Submission


def write_assignment(
    folder: Path, name: str, data: dict, questions: list[dict], table: pd.DataFrame | None = None
) -> Plan:
    """Write an assignment about one data set, `d`, with a point for each question."""
    for part in ("assignments", "rubrics", "fixtures"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    if table is not None:
        table.to_csv(folder / "fixtures" / data["file"], index=False)
    asked = [{"prompt": "?", **({} if q["kind"] == "formula" else {"data": "d"}), **q} for q in questions]
    (folder / "assignments" / f"{name}.toml").write_text(
        tomlkit.dumps({"title": name, "data": {"d": data}, "question": asked})
    )
    (folder / "rubrics" / f"{name}.toml").write_text(
        tomlkit.dumps({"question": {q["id"]: {"points": 1} for q in asked}})
    )
    return load_plan(Course(folder), name)


def hand_in(plan: Plan, answers: Mapping, predictions: bytes | None = None) -> Report:
    files = [File.of("answers.json", json.dumps(answers).encode())]
    report = grade(plan, Submission((*files, File.of("predictions.csv", predictions)) if predictions else tuple(files)))
    if report.status == "error":
        raise RuntimeError(f"{report.error} for {answers}")
    return report


def in_parallel(function: Callable, tasks: Iterable) -> list:
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        return [row for rows in pool.map(function, tasks) for row in rows]


def share(flags: pd.Series) -> str:
    return f"{flags.mean():.2%} ({int(flags.sum()):,} of {len(flags):,})" if len(flags) else "none"
