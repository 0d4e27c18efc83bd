"""Writes files that Excel and Windows take as they are meant."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from grader.model.text import as_written, csv_text

_LONGEST_CELL = 30_000  # Excel holds 32,767 characters.
_PIECE = 1 << 20
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠](?![\d.,]*\Z)")
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def as_text(cell: object) -> object:
    """Keep a spreadsheet from running someone's text as a formula."""
    if not isinstance(cell, str):
        return cell
    text = as_written(
        cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]} … (cut; the feedback page has it all)"
    )
    return f"'{text}" if _FORMULA.match(text) else text


def write_sheet(
    path: Path, rows: Iterable[Iterable[object]], separator: str = ",", start: str = "", encoding: str = "utf_8_sig"
) -> None:
    """Write `start` and then the rows, a few at a time. Without a byte-order mark, Excel garbles every accent."""
    rows = iter(rows)
    with path.open("w", encoding=encoding, newline="") as stream:
        for place in range(0, len(start), _PIECE):
            stream.write(start[place : place + _PIECE])
        while text := csv_text((map(as_text, row) for row in islice(rows, 1000)), separator, end="\r\n"):
            stream.write(text)


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def file_names(students: Iterable[str]) -> Iterator[str]:
    """Give each student a file name that is valid everywhere, and distinct even where case is ignored."""
    taken: set[str] = set()
    for student in students:
        name = re.sub(r"[^\w@.\-]+", "_", student).lstrip(".-").rstrip(".")[:50]
        if name != student or not name or name.casefold() in taken or _DEVICES.fullmatch(name):
            name = f"{name.replace('.', '_') or 'student'}-{hashlib.sha256(student.encode()).hexdigest()[:8]}"
        taken.add(name.casefold())
        yield name
