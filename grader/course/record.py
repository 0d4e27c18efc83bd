"""The note that `grader start` leaves in a folder, so that a self-check uses the same course and variant."""

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from grader.course.folder import Course
from grader.records.errors import UsageError
from grader.records.schema import Schema

RECORD = ".grader.json"


class Record(Schema):
    course: str
    assignment: str
    student: str | None = None


def read_record(folder: Path) -> Record | None:
    try:
        return Record.model_validate_json((folder / RECORD).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValidationError:
        raise UsageError(f"{folder / RECORD} is damaged. Delete it, and run `grader start` there again.") from None


def course_for_check(assignment: str, paths: Sequence[Path], named: str | Path | None) -> tuple[Course, str | None]:
    """Give the course and student of a self-check. Only a named course overrides the folder's record."""
    folders = [path if path.is_dir() else path.parent for path in paths[:1]]
    records = [record for folder in (*folders, Path.cwd()) if (record := read_record(folder))]
    record = next((record for record in records if record.assignment == assignment), None)
    if records and not record and named is None:
        raise UsageError(f'This folder was started for "{records[0].assignment}", not "{assignment}".')
    if named is None and not record:
        named = next((folder for folder in folders if (folder / "rubrics" / f"{assignment}.toml").is_file()), None)
    course = Course.find(named or (record.course if record else os.environ.get("GRADER_COURSE") or None))
    return course, record.student if record else None
