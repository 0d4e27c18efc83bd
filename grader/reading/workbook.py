"""Turns an `.xlsx` workbook into CSV text, so that one reader serves both."""

import io
import re
from collections.abc import Collection

from grader.model.errors import UnreadableError
from grader.model.text import csv_text, listed, squash
from grader.reading import limits
from grader.reading.files import open_zip, read_entry

_REFERENCE = re.compile(rb"""\br\s*=\s*["']\$?([A-Za-z]+)\$?([0-9]+)""")


def _check_size(data: bytes) -> None:
    archive = open_zip(data)
    limits.enforce(sum(entry.file_size for entry in archive.infolist()), limits.WORKBOOK_BYTES, "bytes when unpacked")
    for entry in archive.infolist():
        # A sheet is held as a full rectangle, so one cell in its far corner would take gigabytes.
        rows, letters = 0, b""
        for match in _REFERENCE.finditer(read_entry(archive, entry)):
            rows = max(rows, int(match[2][:12]))
            if (len(match[1]), match[1].upper()) > (len(letters), letters):
                letters = match[1].upper()[:8]
        columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        limits.enforce(rows * columns, limits.WORKBOOK_CELLS, "cells")


def _cell(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def workbook_text(data: bytes, known: Collection[str]) -> tuple[str, str]:
    """Give the sheet whose top rows have most of the `known` names, as CSV, and its name."""
    from python_calamine import CalamineWorkbook

    _check_size(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except (KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic in the parser is not an Exception.
        raise UnreadableError("bad-workbook", "This is not a readable workbook.", "Save it as CSV.") from error
    hits = {
        name: max(len({squash(str(cell)) for cell in row}.intersection(known)) for row in rows[:24])
        for name, rows in sheets.items()
        if rows
    }
    best = [name for name in hits if hits[name] == max(hits.values())]
    if any(sheets[name] != sheets[best[0]] for name in best):
        message = f"The sheets {listed(best, most=5)} could each be the table."
        raise UnreadableError("several-sheets", message, "Keep one sheet, or save it as CSV.")
    return (csv_text(map(_cell, row) for row in sheets[best[0]]), best[0]) if best else ("", "")
