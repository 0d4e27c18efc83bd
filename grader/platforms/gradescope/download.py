"""Gradescope: a folder for each active submission, and `submission_metadata.yml` to say whose it is."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from grader.classroom.people import Author, Download, Upload
from grader.platforms.downloads import Platform
from grader.reading import limits
from grader.reading.files import decode, read
from grader.reading.times import parse_time
from grader.records.errors import UsageError
from grader.records.submission import File

METADATA = "submission_metadata.yml"


def author_of(user: Mapping[str, Any]) -> Author:
    ids = tuple(str(user[key]).strip() for key in ("sid", "email") if user.get(key))
    return Author(ids or (str(user.get("name") or user.get("id")),), str(user.get("name") or ""))


def _records(file: File) -> dict[str, Any]:
    import yaml  # Loads YAML, which many runs do not need.

    # Exports have stray end-of-document lines. The base loader keeps every value as text, so an id keeps its zeros.
    text = re.sub(r"(?m)^\.\.\.\s*$", "", decode(read(file, limits.TABLE_BYTES))[0])
    try:
        records = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise UsageError(f"{METADATA} cannot be read, so nobody's submission can be identified: {error}") from None
    return (
        {key: record for key, record in records.items() if isinstance(record, dict)}
        if isinstance(records, dict)
        else {}
    )


def download(files: Sequence[File]) -> Download:
    metadata = next((file for file in files if file.name == METADATA), None)
    if metadata is None:
        return Download([], list(files))
    uploads = {}
    for folder, record in _records(metadata).items():
        # Earlier and later attempts are under :history. The record itself is the one that the student made active.
        users = [{key.lstrip(":"): value for key, value in user.items()} for user in record.get(":submitters") or ()]
        authors, written = tuple(map(author_of, users)) or (Author((folder,)),), record.get(":created_at", "")
        uploads[folder] = Upload(authors, time=parse_time(written), unread_time=written)
    strays = []
    for file in files:
        folder, _, inner = file.name.partition("/")
        if folder in uploads:
            uploads[folder].files.append(file.renamed(inner))
        elif file is not metadata:
            strays.append(file)
    return Download(list(uploads.values()), strays)


PLATFORM = Platform("gradescope", download, lambda _: None)
