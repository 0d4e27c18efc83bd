"""Numbers as people type them. Nothing is evaluated."""

import math
import re
from decimal import Decimal
from typing import Literal

from grader.reading.names import plain_text
from grader.records.errors import UnreadableError
from grader.records.text import excerpt

Comma = Literal["decimal", "thousands", "unknown"]

_UNDEFINED = {"undefined", "nan", "na", "n/a", "null", "none", "not defined", "0/0", "#div/0!", "#n/a"}
_PLAIN = re.compile(r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]{1,4})?|inf|infinity)")
GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+")
_SPACED = re.compile(r"(?<=[0-9])[ '’_](?=[0-9]{3}(?![0-9]))")
# How numpy prints one number, and an array of one as Keras returns it. Both keep the digits that matter.
_WRAPPED = re.compile(r"np\.(?:float|int)\d+\((.+)\)|\[ *([^\s\[\],]+) *\]")


def _unreadable(raw: object, hint: str = "Write one number, such as 0.75.") -> UnreadableError:
    return UnreadableError("not-a-number", f"Found {excerpt(raw)}, which is not a number.", hint)


def _decimal(text: str, comma: Comma) -> Decimal:
    text = _SPACED.sub("", text.strip())
    if comma == "thousands" and GROUPED.fullmatch(text.replace(".", ",")) and not text.endswith(".000"):
        text = text.replace(".", "").replace(",", "")
    elif GROUPED.fullmatch(text) and text.count(",") == 1 and comma == "unknown":
        either = f"{text.replace(',', '')} or {text.replace(',', '.')}"
        raise UnreadableError("ambiguous-number", f"{excerpt(text)} could be {either}.", "Write it without the comma.")
    elif GROUPED.fullmatch(text.partition(".")[0]) and (text.count(",") > 1 or "." in text):
        text = text.replace(",", "")
    else:
        text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text):
        raise _unreadable(text)
    return Decimal(text)


def parse_number(raw: object, comma: Comma = "unknown") -> float | None:
    """Read `8`, `"8"`, `"3/4"`, `"75%"` or `"0,75"`. `None` is undefined."""
    if raw is None:
        return None
    if type(raw) in (int, float):
        number = float(raw)  # type: ignore[arg-type]
        return None if math.isnan(number) else number
    if not isinstance(raw, str) or len(raw) > 400:
        raise _unreadable(str(raw).lower() if isinstance(raw, bool) else raw)
    text = plain_text(raw).replace("⁄", "/")
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[1] or wrapped[2]
    if text in _UNDEFINED:
        return None
    if text.endswith("%"):
        return float(_decimal(text[:-1], "decimal") / 100)
    if text.count("/") == 1:
        top, bottom = (float(_decimal(part, "thousands" if "." not in part else comma)) for part in text.split("/"))
        if not bottom or not math.isfinite(top):
            raise _unreadable(raw, 'Write "undefined" for a value that has none.')
        return top / bottom
    return float(_decimal(text, comma))
