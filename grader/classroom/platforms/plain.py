"""A folder in which each subfolder or file is one student, and a roster that is any list of ids."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from grader.classroom.platforms.base import Author, Download, Platform, Sheet, Upload, found
from grader.model.submission import File

if TYPE_CHECKING:
    from grader.reading.table import Table

_LOOSE = re.compile(
    r"(.+?)(?:[ _.-]+(?:answers|predictions|folds))?\.(?:json|csv|tsv|xlsx|md|zip|txt)(?:\.txt)?",
    re.IGNORECASE | re.DOTALL,
)
ID_COLUMNS = ("student", "id", "student id", "sid", "username", "login", "email", "email address")


def download(files: Sequence[File]) -> Download:
    uploads: dict[str, Upload] = {}
    strays = []
    for file in files:
        student, in_folder, inner = file.name.partition("/")
        if not in_folder:
            match = _LOOSE.fullmatch(file.name)
            if file.kind != "link" and (not match or match[1].lower() in ("readme", "roster")):
                strays.append(file)
                continue
            student, inner = match[1] if match else file.name, file.name
        if student not in uploads:
            uploads[student] = Upload((Author((student,)),))
        uploads[student].files.append(file.renamed(inner))
    return Download(list(uploads.values()), strays)


def sheet(table: "Table") -> Sheet | None:
    ids = found(table, *ID_COLUMNS)
    return (
        Sheet(ids, found(table, "name", "full name")[:1] or found(table, "first name", "last name"), [], [])
        if ids
        else None
    )


PLATFORM = Platform("plain", download, sheet)
