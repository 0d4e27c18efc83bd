"""Adds a new assignment's files to a course, once they are known to load."""

import tempfile
from pathlib import Path

from grader.course.assignment import Assignment
from grader.course.definition import load_definition
from grader.course.folder import Course
from grader.course.loading import load
from grader.records.errors import UsageError
from grader.writing import write_new


def require_free(folder: Path, names: list[str]) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise UsageError(f"{folder / taken[0]} already exists. Choose another id.")


def add_assignment(folder: Path, name: str, files: dict[str, bytes]) -> Assignment:
    require_free(folder, list(files))
    with tempfile.TemporaryDirectory() as trial:
        write_new(Path(trial), files)
        assignment = load(load_definition(Course(Path(trial)), name), "anyone")
    (folder / "fixtures").mkdir(parents=True, exist_ok=True)
    # The assignment's own file goes last, so that the course never lists one that lacks its parts.
    write_new(folder, dict(sorted(files.items(), key=lambda file: file[0].startswith("assignments/"))))
    return assignment
