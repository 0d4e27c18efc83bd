"""Brightspace: `<user>-<assignment> - <name> - <time>`, as folders or flat, and the grade export."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from grader.classroom.people import Author, Download, Upload
from grader.platforms.downloads import Platform, Sheet, found, latest
from grader.reading.times import parse_time
from grader.records.submission import File

if TYPE_CHECKING:
    from grader.reading.table import Table

# Sites differ in the spaces round the hyphens, so the ids and the date anchor the name.
_ENTRY = re.compile(
    r"(\d+)-\d+ *- *([^/]+?) *- *([^/-]*?\d{4},?\s[^/-]*?\d{3,4}(?:\s?[AP]M)?)(?:/| *- *)(.*)", re.DOTALL
)
_MAXIMUM = re.compile(r"MaxPoints:([\d.,]+)")


def _time(text: str) -> datetime | None:
    # A file's name can hold no colon, so 5:15 is written 515.
    return parse_time(re.sub(r"(\d)(\d\d)\s?([AP]M)$", r"\1:\2 \3", text))


def download(files: Sequence[File]) -> Download:
    attempts: dict[tuple[str, datetime | None], Upload] = {}
    strays = []
    for file in files:
        if match := _ENTRY.fullmatch(file.name):
            # Attempts whose dates cannot be read stay together, so that none is passed over by a guess.
            user, name, time = match[1], match[2], _time(match[3])
            inner = match[4] if time else f"{match[3]}/{match[4]}"
            upload = Upload((Author((user,), name),), time=time, unread_time="" if time else match[3])
            attempts.setdefault((user, time), upload).files.append(file.renamed(inner))
        elif file.name != "index.html":
            strays.append(file)
    return Download(latest(list(attempts.values())), strays)


def sheet(table: "Table") -> Sheet | None:
    ids, end = found(table, "Username", "OrgDefinedId"), found(table, "End-of-Line Indicator")
    if not ids or not end:
        return None
    return Sheet(
        ids=ids + found(table, "Email"),
        names=found(table, "First Name", "Last Name"),
        grades=[column for column, name in enumerate(table.header) if " Points Grade" in name],
        kept=ids + end,
        out_of=lambda column: match[1] if (match := _MAXIMUM.search(table.header[column])) else "",
        clean_id=lambda text: text.strip().removeprefix("#"),
    )


PLATFORM = Platform("brightspace", download, sheet)
