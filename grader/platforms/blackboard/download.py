"""Blackboard: `<assignment>_<username>_attempt_<time>[_<file>]` with a receipt per attempt, and the Grade Center."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import TYPE_CHECKING

from grader.classroom.people import Author, Download, Upload
from grader.platforms.downloads import Platform, Sheet, found, latest
from grader.reading import limits
from grader.reading.files import decode, read
from grader.records.errors import UnreadableError
from grader.records.submission import File

if TYPE_CHECKING:
    from grader.reading.table import Table

_ENTRY = re.compile(r"([^/]+?)_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")
_NAME = re.compile(r"\s*Name: *(.*?) *\(([^()\r\n]+)\)\s*$", re.MULTILINE)
_MAXIMUM = re.compile(r"Total Pts: *(?:up to )?([\d.,]+)")


def _author(receipt: File, prefix: str) -> Author | None:
    with suppress(UnreadableError):
        # Only the first line counts: the student's own text, further down, can imitate it.
        match = _NAME.match(decode(read(receipt, limits.ANSWERS_BYTES))[0])
        if match and prefix.endswith(f"_{match[2]}"):
            return Author((match[2],), match[1])
    return None


def _shared_start(prefixes: set[str]) -> str:
    parts = zip(*(prefix.split("_")[:-1] for prefix in prefixes), strict=False)
    return "".join(f"{words[0]}_" for words in takewhile(lambda words: len(set(words)) == 1, parts))


def download(files: Sequence[File]) -> Download:
    attempts: dict[tuple[str, datetime], list[File]] = {}
    authors: dict[str, Author] = {}
    receipts: dict[tuple[str, datetime], File] = {}
    strays = []
    for file in files:
        match = _ENTRY.fullmatch(file.name)
        try:
            time = datetime(*map(int, match[2].split("-"))) if match else None  # type: ignore[arg-type]
        except ValueError:
            time = None
        if not match or not time:
            strays.append(file)
            continue
        attempt = attempts.setdefault((match[1], time), [])
        if match[3]:
            attempt.append(file.renamed(match[3]))
        else:
            receipts[match[1], time] = file
            authors |= {match[1]: author} if (author := _author(file, match[1])) else {}
    for key, attempt in attempts.items():
        if not attempt:  # What a student types in place of a file is in the receipt, for a person to read.
            attempt.append(receipts[key].renamed("receipt.txt"))
    # Titles and usernames may both hold "_". Where a receipt is missing, the others tell where the title ends.
    titles = [prefix.removesuffix(author.ids[0]) for prefix, author in authors.items()]
    title = titles[0] if titles else _shared_start({prefix for prefix, _ in attempts})
    uploads = [
        Upload((authors.get(prefix) or Author((prefix.removeprefix(title),)),), attempt, time)
        for (prefix, time), attempt in attempts.items()
    ]
    return Download(latest(uploads), strays)


def sheet(table: "Table") -> Sheet | None:
    grades = [column for column, name in enumerate(table.header) if re.search(r"\|\d+$", name)]
    if table.find("Username") is None or not grades:
        return None
    return Sheet(
        ids=found(table, "Username", "Student ID"),
        names=found(table, "First Name", "Last Name"),
        grades=[column for column in grades if not re.match(r"(Weighted )?Total \[", table.header[column])],
        kept=list(range(grades[0])),
        out_of=lambda column: match[1] if (match := _MAXIMUM.search(table.header[column])) else "",
        refusal=lambda column: _refusal(table.header[column]),
    )


def _refusal(heading: str) -> str:
    """Whether an upload to a percentage column is taken as points is not documented. Out of 100, both agree."""
    shown_as = re.search(r"Total Pts: *([\d.,]+) +(Percentage|Complete/Incomplete)\]", heading)
    if not shown_as or (shown_as[2] == "Percentage" and re.fullmatch(r"100([.,]0+)?", shown_as[1])):
        return ""
    return (
        f"is shown as {shown_as[2]}, so Blackboard may not take an uploaded number as points. Set its primary display "
        "to Score, and export it again."
    )


PLATFORM = Platform("blackboard", download, sheet)
