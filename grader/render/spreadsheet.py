"""Writes files that Excel and Windows take as they are meant."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from grader.reading.files import decode
from grader.reading.names import name_key
from grader.records.errors import UnreadableError, UsageError
from grader.records.text import as_written

_LONGEST_CELL = 30_000  # Excel holds 32,767 characters.
_PIECE = 1 << 20
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠](?![\d.,]*\Z)")
_SPECIAL = re.compile(r'[,;\t|"\r\n]')
_DECIMAL = re.compile(r"-?\d+,\d+")
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def as_text(cell: object) -> object:
    """Keep a spreadsheet from running someone's text as a formula."""
    if not isinstance(cell, str):
        return cell
    text = as_written(
        cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]} … (cut; the feedback page has it all)"
    )
    return f"'{text}" if _FORMULA.match(text) else text


def sheet_line(cells: Iterable[object], separator: str = ",", *, quote_all: bool = False) -> str:
    """Quote a cell that has any separator in it. Excel splits on the one of its own locale, whichever we used."""
    texts = ("" if cell is None else str(cell) for cell in cells)
    quoted = (
        '"' + text.replace('"', '""') + '"' if quote_all or _needs_quotes(text, separator) else text for text in texts
    )
    return separator.join(quoted) + "\r\n"


def _needs_quotes(text: str, separator: str) -> bool:
    return bool(_SPECIAL.search(text)) and (separator in text or not _DECIMAL.fullmatch(text))


def write_sheet(
    path: Path, rows: Iterable[Iterable[object]], separator: str = ",", start: str = "", encoding: str = "utf-8-sig"
) -> None:
    """Write `start` and then the rows. Without a byte-order mark, Excel garbles every accent."""
    with path.open("w", encoding=encoding, newline="") as stream:
        for place in range(0, len(start), _PIECE):
            stream.write(start[place : place + _PIECE])
        for row in rows:
            stream.write(sheet_line(map(as_text, row), separator))


def extend_sheet(
    path: Path, existing: bytes | None, header: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    """Write a sheet with more rows, in its own dialect and columns. What is there stays, character for character."""
    if not existing:
        write_sheet(path, chain([header], ([row.get(name) for name in header] for row in rows)))
        return
    from grader.reading.table import read_table  # Loads pyarrow, which many runs do not need.

    try:
        table, text = read_table(existing, set(map(name_key, header))), decode(existing)[0]
    except UnreadableError as error:
        raise UsageError(f"{error.located(path.name)} Or give it another name, and run again.") from None
    ours = {name_key(name): name for name in header}
    names = [ours.get(name_key(heading), "") for heading in table.header]
    text += "" if text.endswith(("\n", "\r")) else "\r\n"
    # Excel's own encoding may lack a new row's letters, so that one becomes UTF-8.
    encoding = "utf-16" if table.encoding == "utf-16" else "utf-8-sig"
    write_sheet(path, ([row.get(name) for name in names] for row in rows), table.separator, text, encoding)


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
