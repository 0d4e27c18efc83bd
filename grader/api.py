"""For students in a notebook, and for instructors' scripts."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from grader.course.assignment import Plan, load_plan
from grader.course.export import answers_text
from grader.course.folder import Course
from grader.course.record import course_for_check
from grader.engine import grading
from grader.engine.views import view
from grader.model.errors import UsageError
from grader.model.report import Report
from grader.model.submission import File, Submission
from grader.model.text import csv_text, listed
from grader.model.view import View
from grader.questions.base import stored
from grader.reading.files import gather
from grader.reading.submission import ANSWERS
from grader.render.formats import render

Place = str | os.PathLike[str]


@dataclass(frozen=True)
class Feedback:
    """A self-check. It shows as a page in a notebook, and as text anywhere else."""

    view: View

    @property
    def score(self) -> float | None:
        return self.view.score

    @property
    def ok(self) -> bool:
        """Whether nothing that could be checked is wrong."""
        return self.view.score is not None and not self.view.has_faults

    def __repr__(self) -> str:
        return render(self.view, "text")

    def _repr_html_(self) -> str:
        from grader.render.html import feedback_fragment

        return str(feedback_fragment(self.view))


def _plain(value: Any) -> Any:
    """Turn numpy and pandas values into what strict JSON can hold."""
    if hasattr(value, "items"):
        if not isinstance(value, Mapping) and not all(isinstance(key, str) for key, _ in value.items()):
            return _plain(value.to_numpy())  # A Series of bins, not of fields.
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item) for item in (sorted(value, key=str) if isinstance(value, set | frozenset) else value)]
    if isinstance(value, float | Decimal | Fraction):
        return stored(None if math.isnan(value) else float(value))
    if value is None or isinstance(value, str | int):
        return value
    if type(value).__name__ == "NAType":
        return None
    raise UsageError(f"An answer cannot be a {type(value).__name__}. Give numbers, text or lists of them.")


def _table(table: Any) -> bytes:
    if hasattr(table, "to_csv"):
        # An index that is only a row count is left out, so that it can never pass for numeric ids.
        return str(table.to_csv(index=any(table.index.names) or table.index.dtype.kind not in "iu")).encode()
    if isinstance(table, str | os.PathLike):
        return Path(table).read_bytes()
    if isinstance(table, Mapping):
        if len({len(column) for column in table.values()}) > 1:
            raise UsageError("The columns of the predictions differ in length.")
        return csv_text([list(table), *zip(*table.values(), strict=True)]).encode()
    raise UsageError(
        'Predictions need their ids: pass a DataFrame, such as pd.DataFrame({"id": ids, "probability": p}).'
    )


def _files(plan: Plan, answers: Mapping[str, Any] | None, predictions: Any, student: str | None) -> dict[str, bytes]:
    files = {}
    if answers is not None:
        document = _plain(answers)
        inner = document["answers"] if isinstance(document.get("answers"), dict) else document
        files[ANSWERS] = answers_text(
            inner, student, plan.variant(student) if student or not plan.spec.variants else None
        ).encode()
    if predictions is not None:
        names = [
            name
            for part in (*plan.spec.data.values(), *plan.questions.values())
            if (name := getattr(part, "predictions", None))
        ]
        if not names:
            raise UsageError(f'"{plan.id}" takes no predictions.')
        by_file = isinstance(predictions, Mapping) and all(str(key).endswith(".csv") for key in predictions)
        for name, table in (predictions if by_file else {names[0]: predictions}).items():
            if name not in names:
                raise UsageError(f'"{plan.id}" takes {listed(names)}, not {name}.')
            files[name] = _table(table)
    return files


def _on_disk(path: Place | None, answers: Mapping[str, Any] | None, predictions: Any) -> list[Path]:
    """Give the named path or, when no work at all was passed, this folder."""
    return [Path(path or ".")] if path or (answers is None and predictions is None) else []


def _submission(paths: list[Path], files: dict[str, bytes], student: str | None) -> Submission:
    in_memory = tuple(File.of(name, content) for name, content in files.items())
    kept = tuple(file for file in gather(paths) if file.name not in files)
    return Submission((*kept, *in_memory), (student,) if student else ())


def _own_plan(
    assignment: str, path: Place | None, course: Place | None, student: str | None
) -> tuple[Plan, str | None]:
    found, recorded = course_for_check(assignment, [Path(path)] if path else [], os.fspath(course) if course else None)
    return load_plan(found, assignment), student or recorded


def check(
    assignment: str,
    path: Place | None = None,
    *,
    answers: Mapping[str, Any] | None = None,
    predictions: Any = None,
    course: Place | None = None,
    student: str | None = None,
) -> Feedback:
    """Check your work, with hints. Pass `answers` and `predictions`, or the `path` of your files (by default, here).

    `predictions` is a DataFrame with an `id` column or, for several files, a dict from file name to DataFrame.
    `course` is a folder or a zip.
    """
    plan, student = _own_plan(assignment, path, course, student)
    submission = _submission(_on_disk(path, answers, predictions), _files(plan, answers, predictions, student), student)
    return Feedback(view(grading.grade(plan, submission, figures=True), "self-check"))


def save(
    assignment: str,
    path: Place = ".",
    *,
    answers: Mapping[str, Any] | None = None,
    predictions: Any = None,
    course: Place | None = None,
    student: str | None = None,
) -> list[Path]:
    """Write a submission into the folder `path`, replacing files of the same names, and give their paths."""
    plan, student = _own_plan(assignment, path, course, student)
    files, folder = _files(plan, answers, predictions, student), Path(path)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        partial = folder / f".{name}.part"
        partial.write_bytes(content)
        partial.replace(folder / name)
    return [folder / name for name in files]


def grade(
    assignment: str,
    path: Place | None = None,
    *,
    answers: Mapping[str, Any] | None = None,
    predictions: Any = None,
    course: Place | None = None,
    student: str | None = None,
) -> Report:
    """Give the staff report, with expected values and flags. This needs the private course."""
    named = os.fspath(course) if course else os.environ.get("GRADER_COURSE") or None
    paths = _on_disk(path, answers, predictions)
    plan = load_plan(Course.for_marking(named, paths), assignment)
    plan.require_private()
    return grading.grade(plan, _submission(paths, _files(plan, answers, predictions, student), student))
