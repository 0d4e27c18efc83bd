"""Turns an `.xlsx` or `.ods` workbook into CSV text, so that one reader serves both."""

import io
import re
from collections.abc import Collection, Sequence

from grader.reading import limits
from grader.reading.files import open_zip, read_entry
from grader.reading.names import choose, name_key
from grader.records.errors import UnreadableError
from grader.records.text import csv_text, listed

_REFERENCE = re.compile(rb"""\br\s*=\s*["']\$?([A-Za-z]+)\$?([0-9]+)""")
_ODS_TAG = re.compile(rb"<table:(table-row|table-cell|covered-table-cell|table)(?=[\s/>])([^<]*)")
_ODS_REPEATS = re.compile(rb"""number-(?:rows|columns)-repeated\s*=\s*["']([^"']*)""")


def _check_ods_size(content: bytes) -> None:
    """A few bytes can repeat a row or a cell a million times. Empty ones count only before a value."""
    rows = column = widest = cells = 0
    for tag, attributes in (match.groups() for match in _ODS_TAG.finditer(content)):
        repeats = _ODS_REPEATS.search(attributes)
        times = 1 if not repeats else int(repeats[1][:12]) if repeats[1].isdigit() else limits.WORKBOOK_CELLS + 1
        if tag == b"table":
            rows = widest = 0
        elif tag == b"table-row":
            rows, column = rows + times, 0
        else:
            column += times
            if b"value" in attributes or b"formula" in attributes:
                widest = max(widest, column)
                cells = max(cells, rows * widest)
    limits.enforce(cells, limits.WORKBOOK_CELLS, "cells")


def _check_size(data: bytes) -> None:
    archive = open_zip(data)
    limits.enforce(sum(entry.file_size for entry in archive.infolist()), limits.WORKBOOK_BYTES, "bytes when unpacked")
    if not any(name.endswith(("workbook.xml", "workbook.bin", "content.xml")) for name in archive.namelist()):
        is_array = any(name.endswith((".pkl", ".npy")) for name in archive.namelist())
        what = "a torch or numpy file" if is_array else "a zip or a document"
        raise UnreadableError("not-a-table", f"This is {what}, under the name of a table.", "Save the table as CSV.")
    for entry in archive.infolist():
        if entry.filename.lower() == "content.xml":
            _check_ods_size(read_entry(archive, entry))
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
    from python_calamine import CalamineWorkbook  # Loads the workbook reader, which many runs do not need.

    _check_size(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except (KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic in the parser is not an Exception.
        raise UnreadableError("bad-workbook", "This is not a readable workbook.", "Save it as CSV.") from error
    hits = {
        name: max(len({name_key(str(cell)) for cell in row}.intersection(known)) for row in rows[:24])
        for name, rows in sheets.items()
        if rows
    }
    best = [name for name in hits if hits[name] == max(hits.values())]
    distinct = [name for place, name in enumerate(best) if all(sheets[name] != sheets[other] for other in best[:place])]

    def refusal(names: Sequence[str]) -> UnreadableError:
        message = f"The sheets {listed(names, most=5)} could each be the table."
        return UnreadableError("several-sheets", message, "Keep one sheet, or save it as CSV.")

    sheet = choose([distinct], refusal)
    return ("", "") if sheet is None else (csv_text(map(_cell, row) for row in sheets[sheet]), sheet)


def shows_percentages(data: bytes) -> bool:
    """Tell whether any cell is formatted as a percentage, which its value does not show."""
    archive = open_zip(data)
    parts = {
        e.filename: read_entry(archive, e) for e in archive.infolist() if e.filename in ("xl/styles.xml", "content.xml")
    }
    styles = parts.get("xl/styles.xml", b"")
    in_use = set(re.findall(rb'numFmtId="(\d+)"', styles.partition(b"<cellXfs")[2].partition(b"</cellXfs>")[0]))
    own = {
        number for number, code in re.findall(rb'<numFmt numFmtId="(\d+)" formatCode="([^"]*)"', styles) if b"%" in code
    }
    return bool(in_use & {b"9", b"10", *own}) or b'value-type="percentage"' in parts.get("content.xml", b"")
