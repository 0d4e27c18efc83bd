"""How names are compared and how numbers and other people's words are shown."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

# Control characters other than tab and newline, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_CONTROL_CODES = "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202d\u202e\ud800-\udfff]"


def _is_plain(text: str) -> bool:
    """Tell text that has nothing to replace, five times as fast as a pattern does."""
    return text.replace("\n", " ").isprintable()


def printable(text: str) -> str:
    """Replace whatever could steer a terminal or break UTF-8."""
    return text if _is_plain(text) else re.sub(_UNPRINTABLE, "\ufffd", text.replace("\r\n", "\n"))


def as_written(text: str) -> str:
    """Keep someone's prose whole, in any script and direction. Control codes and direction overrides are not text."""
    return text if _is_plain(text) else re.sub(_CONTROL_CODES, "\ufffd", re.sub(r"\r\n?", "\n", text))


def excerpt(value: object, limit: int = 40) -> str:
    """Quote someone's input within a message: short, and on one line."""
    text = str(value)
    short = " ".join(printable(text[:limit]).split())
    return f'"{short}…"' if len(text) > limit else f'"{short}"'


def normalise(text: str) -> str:
    """Drop the differences that people do not see: case, outer spaces and Unicode spelling."""
    return unicodedata.normalize("NFKC", text).casefold().replace("\u200b", "").replace("\ufeff", "").strip()


def show(value: object, digits: int = 4) -> str:
    """Write a value for a reader. `None` is undefined."""
    if value is None:
        return "undefined"
    if isinstance(value, float):
        return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"
    if isinstance(value, list | tuple):
        return ("; " if value and isinstance(value[0], list) else ", ").join(show(item, digits) for item in value)
    return str(value)


def in_full(value: float) -> str:
    """Write a number that a student must use, with every digit that it has."""
    return f"{value:g}" if float(f"{value:g}") == value else repr(value)


def points(value: float) -> str:
    """Write points to two decimals at most, without trailing zeros."""
    return f"{value:.2f}".rstrip("0").rstrip(".")


def counted(number: int, noun: str) -> str:
    """Write `1 row` or `3 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], last: str = "and", most: int | None = None) -> str:
    """Write `a, b and c`, counting the items beyond `most`."""
    words = list(items)
    if most is not None and len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def suggestion(name: str, known: Sequence[str]) -> str:
    """Offer the nearest known name, or else all of them."""
    from difflib import get_close_matches  # Only an error needs it, and start-up is most of a self-check.

    near = get_close_matches(normalise(name[:200]), known, n=1)
    return (
        f'Did you mean "{near[0]}"?' if near else f"Expected {listed(known, 'or', 30)}." if known else "There are none."
    )


def show_chance(chance: float) -> str:
    """Write a small chance as "1 in N", with N rounded down to one digit and at most a billion."""
    odds = str(int(1 / max(chance, 1e-9) + 1e-6))
    return f"1 in {int(odds[0].ljust(len(odds), '0')):,}"


def csv_text(
    rows: Iterable[Iterable[object]], separator: str = ",", *, end: str = "\n", quote_all: bool = False
) -> str:
    buffer = io.StringIO()
    quoting: Literal[0, 1] = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(buffer, delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
    return buffer.getvalue()
