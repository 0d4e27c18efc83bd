"""The one reader of tables: predictions, fixtures, rosters and marks. Every cell is text until a caller asks."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from grader.reading import formats, limits
from grader.reading.arrow import as_floats, compute, filled, give_back_memory, take
from grader.reading.files import decode
from grader.reading.layout import Layout, find_layout, split_rows
from grader.reading.names import choose, name_key, wording_key
from grader.reading.numbers import GROUPED, Comma, parse_number
from grader.records.data import Floats, Ints
from grader.records.errors import UnreadableError
from grader.records.text import counted, csv_text, excerpt, listed

_WORKBOOK = b"PK\x03\x04"
_BLOCK = 1 << 22
"""How many bytes Arrow parses at a time. No row can be longer."""
_STRETCH = 1000
_SEPARATOR_NAMES = {";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_COMMA_NUMBER = re.compile(r"\s*[-+]?(?:\d{1,3}(?:\.\d{3})+(?:,\d+)?|\d*,?\d+)(?:[eE][-+]?\d+)?\s*")
_POINT_NUMBER = re.compile(r"\s*[-+]?\d*\.\d+\s*")
_PRINTED_START = re.compile(
    r"""\s*(?:\[?\s*\{\s*["']|\{\\rtf|\[+\s*-?\d[^\]\n]*[ ,]\s*-?\d|array\(|tensor\(\[|# A tibble: )"""
)
_PRINTED_END = re.compile(r"\n\[\d+ rows x \d+ columns\]\s*\Z")


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    """Names as written. All are empty where the file has no header."""
    columns: tuple[Any, ...]
    lines: NDArray[np.int32]
    """The line of the file that each row came from."""
    separator: str = ","
    encoding: str = "utf-8"
    assumed: tuple[tuple[str, str], ...] = ()
    """What the reader took for granted: a code and a sentence for each."""

    def __len__(self) -> int:
        return len(self.lines)

    def distinct(self, columns: Sequence[int]) -> list[int]:
        """Count columns that hold the very same cells once."""
        return [
            column
            for place, column in enumerate(columns)
            if not any(self.columns[column].equals(self.columns[earlier]) for earlier in columns[:place])
        ]

    def find(self, *names: str) -> int | None:
        """Find the column for the first of these names that has one, exactly or in a plain equivalent."""

        def ranks() -> Iterator[list[int]]:
            for name in names:
                yield self.distinct([index for index, heading in enumerate(self.header) if heading == name])
                key = name_key(name)
                yield self.distinct([index for index, heading in enumerate(self.header) if name_key(heading) == key])
                yield self.distinct([index for index, heading in enumerate(self.header) if wording_key(heading) == key])

        def refusal(columns: Sequence[int]) -> UnreadableError:
            found = listed((f"{excerpt(self.header[column])} (column {column + 1})" for column in columns), most=4)
            return UnreadableError("several-columns", f"{found} have the same name.", "Keep one of them.")

        return choose(ranks(), refusal)

    def texts(self, column: int) -> list[str]:
        texts: list[str] = self.columns[column].to_pylist()
        return texts

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Whether the first rows have numbers such as 0,25 and none such as 0.25. 1,250 and 1.250 could be either."""
        cells = {text for column in self.columns for text in column[:200].to_pylist()}
        if not any("," in text for text in cells):
            return False
        telling = [text for text in cells if not GROUPED.fullmatch(text.strip().replace(".", ","))]
        has_commas = any("," in text and _COMMA_NUMBER.fullmatch(text) for text in telling)
        return has_commas and not any(map(_POINT_NUMBER.fullmatch, telling))

    def with_decimal_points(self, column: int) -> Any:
        """Give a column as Arrow text, with 1250.5 for 1.250,5 if that is how the table writes its numbers."""
        cells = self.columns[column]
        texts = cells.unique().to_pylist() if self.has_decimal_commas else []
        written = [text for text in texts if text.strip().lower() not in ("", "na", "nan")]
        if not written or not all(_COMMA_NUMBER.fullmatch(text) for text in written):
            return cells
        import pyarrow.compute as pc  # Marking does without it.

        return pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")

    def rows(self) -> list[list[str]]:
        return [list(row) for row in zip(*map(self.texts, range(len(self.columns))), strict=True)]

    def categories(self, column: int) -> tuple[Ints, list[str]]:
        """Give the distinct texts of a column, and for each row its place among them."""
        return _categories(self.columns[column])

    def numbers(self, column: int) -> Floats:
        """Parse a column exactly. A cell that holds no number gives NaN."""
        cells = self.columns[column]
        with suppress(pa.ArrowInvalid):
            return as_floats(cells)
        # Python is twenty times slower, so it gets only the stretches in which Arrow meets something odd.
        numbers, is_odd = np.empty(len(cells)), np.zeros(len(cells), dtype=bool)
        for rows in (slice(start, start + _STRETCH) for start in range(0, len(cells), _STRETCH)):
            try:
                numbers[rows] = as_floats(cells[rows])
            except pa.ArrowInvalid:
                is_odd[rows] = True
        numbers[is_odd] = _written_numbers(take(cells, is_odd.nonzero()[0]))
        return numbers

    def strict_numbers(self, column: int) -> Floats:
        """Parse a fixture's column, in which a cell may be blank or NA but nothing else that is not a number."""
        numbers = self.numbers(column)
        for row in (~np.isfinite(numbers) & filled(self.columns[column])).nonzero()[0].tolist():
            if (text := self.columns[column][row].as_py()).strip().lower() not in ("", "na", "nan"):
                message = f'"{self.header[column]}" is {excerpt(text)}, which is not a number.'
                raise UnreadableError("bad-fixture", message, line=int(self.lines[row]))
        return numbers

    def take(self, rows: Ints) -> "Table":
        return replace(self, columns=tuple(take(column, rows) for column in self.columns), lines=self.lines[rows])


def _categories(cells: Any) -> tuple[Ints, list[str]]:
    encoded = compute("dictionary_encode", cells)
    return np.from_dlpack(encoded.indices).astype(np.intp), encoded.dictionary.to_pylist()


def _written_numbers(cells: Any) -> Floats:
    places, texts = _categories(cells)
    shows_decimals = any("," in text and not GROUPED.fullmatch(text.strip()) for text in texts)
    comma: Comma = "decimal" if shows_decimals else "unknown"
    return np.array([_number(text, comma) for text in texts], dtype=np.float64)[places]


def _number(text: str, comma: Comma) -> float | None:
    if "_" not in text:  # Python would read 0_5 as 5.
        with suppress(ValueError):
            return float(text.replace(",", ".") if comma == "decimal" else text)
    try:
        return parse_number(text, comma)
    except UnreadableError:
        return None


@lru_cache(maxsize=16)
def _options(width: int, separator: str, has_quotes: bool) -> tuple[Any, Any, Any]:
    names = [str(index) for index in range(width)]
    return (
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK),
        # Empty lines are kept for now, so that line numbers hold.
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=has_quotes),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _parse(body: memoryview, width: int, separator: str, *, has_quotes: bool) -> list[Any]:
    if len(body) > _BLOCK:
        give_back_memory()
    columns = pyarrow.csv.read_csv(pa.BufferReader(body or b"\n"), *_options(width, separator, has_quotes)).columns
    if columns[0].num_chunks == 1:
        return [column.chunk(0) for column in columns]
    for place in range(width):  # One at a time, so that the pieces of each are freed before the next is joined.
        columns[place] = columns[place].combine_chunks()
        if (width - 1 - place) % (1 + width // 8) == 0:
            give_back_memory()
    return list(columns)


def _squared(body: str, layout: Layout) -> Iterator[Sequence[str]]:
    """Give every row the header's width, which is safe only where nothing is cut off."""
    reader = split_rows(body, layout.separator)
    for row in reader:
        if not any(map(str.strip, row)) or (len(row) != layout.width and row[0].startswith(("# ", "```"))):
            row = []
        if any(map(str.strip, row[layout.width :])):
            message = f"This row has {len(row)} cells, but the table has {counted(layout.width, 'column')}."
            hint = "Give every column a heading and every row a line of its own. Quote a cell that holds the separator."
            if layout.separator == "," and any(a.strip() == "0" and b.isdigit() for a, b in pairwise(row)):
                hint = (
                    "If commas are also your decimal mark, write 0.25 and not 0,25, or separate cells with semicolons."
                )
            raise UnreadableError("ragged-row", message, hint, line=layout.skipped_lines + reader.line_num)
        yield (row + [""] * layout.width)[: layout.width]


def _columns(encoded: bytes, layout: Layout) -> list[Any]:
    has_quotes = b'"' in encoded
    start = len(BOM_UTF8) if encoded.startswith(BOM_UTF8) else 0
    ends = [start, *(end.end() for end in islice(re.finditer(rb"\r\n?|\n|\Z", encoded), layout.skipped_lines))]
    body = memoryview(encoded)[ends[-1] :]
    if layout.separator != " " and not (has_quotes and f'{layout.separator} "'.encode() in encoded):
        with suppress(pa.ArrowInvalid):
            return _parse(body, layout.width, layout.separator, has_quotes=has_quotes)
    squared = csv_text(_squared(str(body, "utf-8"), layout))
    return _parse(memoryview(squared.encode()), layout.width, ",", has_quotes=True)


def _commonest(data: bytes, characters: bytes) -> int:
    """Count a piece at a time with numpy, which is several times as fast as `bytes.count`."""
    pieces = np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // limits.MB)
    return max(sum(int(np.count_nonzero(piece == character)) for piece in pieces) for character in characters)


def _check_size(data: bytes) -> None:
    """Refuse a large file from its bytes, before decoding doubles the memory."""
    lines, separators = _commonest(data, b"\n\r"), _commonest(data, b",;\t")
    limits.enforce(lines - 1, limits.TABLE_ROWS, "rows")
    limits.enforce(separators // (lines + 1), limits.TABLE_COLUMNS, "columns")
    limits.enforce(separators + lines, limits.TABLE_CELLS, "cells")


def _text(data: bytes, known: Collection[str], assumed: list[tuple[str, str]]) -> tuple[str, str]:
    if data.startswith(_WORKBOOK):
        from grader.reading.workbook import workbook_text  # Few runs meet a workbook.

        text, sheet = workbook_text(data, known)
        assumed.append(("workbook", f"The sheet {excerpt(sheet)} was read."))
        return text, "utf-8-sig"
    if known_format := formats.by_content(data):
        raise UnreadableError("not-a-table", f"This is {known_format[0]}, not a table in CSV.", known_format[1])
    if len(data) > limits.TABLE_ROWS:
        _check_size(data)
    text, encoding = decode(data)
    if _PRINTED_START.match(text[:2000]) or _PRINTED_END.search(text[-200:]):
        hint = "Write the table with to_csv or write.csv, and not with print, str or json.dump."
        raise UnreadableError("not-a-table", "This is printed output or JSON, not a table in CSV.", hint)
    return text, encoding


def read_table(data: bytes, known: Collection[str]) -> Table:
    """Read CSV or `.xlsx`. `known` holds the keys of column names, by which the header is found."""
    assumed: list[tuple[str, str]] = []
    text, encoding = _text(data, known, assumed)
    if not text or text.isspace():
        raise UnreadableError("empty-file", "This file is empty.", "Save it again, and check that it has your rows.")
    try:
        layout = find_layout(text, known)
        limits.enforce(layout.width, limits.TABLE_COLUMNS, "columns")
        if len(text) * layout.width > limits.TABLE_CELLS:
            limits.enforce(_commonest(data, b"\n\r") * layout.width, limits.TABLE_CELLS, "cells")
        is_utf8 = encoding in ("utf-8", "utf-8-sig") and not data.startswith(_WORKBOOK)
        encoded = data if is_utf8 else text.encode("utf-8", "replace")
        del text
        columns = _columns(encoded, layout)
    except (csv.Error, pa.ArrowInvalid) as error:
        hint = "Look for a quote that is never closed, or save the file again as CSV."
        raise UnreadableError("not-a-table", "This cannot be read as a table.", hint) from error
    if layout.separator != ",":
        assumed.append(("separator", f"Cells were taken to be separated by {_SEPARATOR_NAMES[layout.separator]}."))
    if layout.title_lines:
        assumed.append(("title-rows", f"Skipped {counted(layout.title_lines, 'line')} above the table."))
    if layout.header is None:
        assumed.append(("no-header", "The table has no header, so its columns were told apart by what they hold."))
    lines = np.arange(layout.skipped_lines + 1, layout.skipped_lines + 1 + len(columns[0]), dtype=np.int32)
    header = tuple(layout.header or [""] * layout.width)
    table = Table(header, tuple(columns), lines, layout.separator, encoding, tuple(assumed))
    if not filled(columns[0]).all():
        table = table.take(np.logical_or.reduce([filled(column) for column in columns]).nonzero()[0])
    return table
