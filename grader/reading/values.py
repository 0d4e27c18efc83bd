"""Parsers for the value of one field."""

import math
import re
from collections.abc import Mapping
from typing import Any

from grader.model.errors import UnreadableError
from grader.model.text import excerpt, fold, listed, printable
from grader.reading.answers import Names
from grader.reading.numbers import Comma, parse_number

_LONGEST_LIST = 1000


def _single(raw: Any) -> Any:
    # R's jsonlite, and `.tolist()` on an array of one, put a value in brackets.
    return raw[0] if type(raw) is list and len(raw) == 1 else raw


def threshold(raw: Any) -> float | None:
    """Read a number that may be infinite, as the first threshold of `roc_curve` is."""
    return parse_number(_single(raw))


def number(raw: Any, comma: Comma = "unknown") -> float | None:
    value = parse_number(_single(raw), comma)
    if value is not None and not math.fabs(value) < 1e100:
        raise UnreadableError("not-a-number", f"Found {value:g}.", 'Write "undefined" for a value that has none.')
    return value


def count(raw: Any) -> float | None:
    value = number(raw, "thousands")
    return int(value) if value is not None and value.is_integer() and abs(value) < 1e15 else value


def numbers(raw: Any) -> list[float]:
    """Read a list of numbers, dropping the undefined ones."""
    items = raw if type(raw) is list else [raw]
    if len(items) > _LONGEST_LIST:
        raise UnreadableError("too-large", f"Found {len(items):,} numbers.", "Give one for each bin.")
    return [value for value in map(number, items) if value is not None]


def word(raw: Any) -> str:
    """Read a name or a label, which may have been written as a number or a truth value."""
    raw = _single(raw)
    if isinstance(raw, list):
        raise UnreadableError("several-values", f"Found {excerpt(raw)}.", "Give one value.")
    return printable((f"{raw:g}" if isinstance(raw, float) else str(raw))[:500]).strip()


def prose(raw: Any) -> str:
    parts = raw if type(raw) is list else [raw]
    if any(isinstance(part, list) for part in parts):
        raise UnreadableError("not-prose", "Found brackets where text was expected.", "Write your answer in quotes.")
    return printable("\n".join(map(str, parts))).strip()


class Options:
    """Reads an option by its name or by its whole text."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self._names = Names(dict.fromkeys(options, ()))
        self._texts = {fold(text): name for name, text in options.items()}

    def _find(self, text: str) -> str | None:
        return self._names.find(text) or self._texts.get(fold(text))

    def one(self, raw: Any) -> str:
        text = word(raw)
        if found := self._find(text):
            return found
        hint = f"Answer with {listed(self._names.names, 'or')}."
        raise UnreadableError("unknown-option", f"{excerpt(text)} is not one of the options.", hint)

    def many(self, raw: Any) -> list[str]:
        items = raw if type(raw) is list else [raw]
        if isinstance(raw, str) and not self._find(raw):
            items = [part for part in re.split(r"[\s,;]+", raw[:500]) if part and fold(part) != "and"]
        return sorted({self.one(item) for item in items[:_LONGEST_LIST] if item != "?"})
