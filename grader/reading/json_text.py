"""Parses JSON, and says in a student's terms why it could not."""

import json
import re
from typing import Any

import numpy as np

from grader.reading import limits
from grader.records.errors import UnreadableError

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_COMMENT = rf"(?s)({_STRING})|(?://|#|```)[^\n]*|/\*.*?(?:\*/|\Z)"
_LAST_COMMA = rf"(?s)({_STRING})|,(?=\s*[}}\]])|[\xa0\ufeff\u200b\x1a]"


class Pairs(list[tuple[str, Any]]):
    """A JSON object with every key that was written, repeats included."""

    def __repr__(self) -> str:
        return "{…}"


def _check_depth(text: str) -> None:
    if text.count("{") + text.count("[") > limits.NESTING:
        outside_strings = text.replace("\\\\", "").replace('\\"', "").split('"')[::2]
        marks = np.frombuffer("".join(outside_strings).encode("ascii", "ignore"), np.uint8)
        marks = marks[np.isin(marks, list(b"{}[]"))]
        depth = np.where(np.isin(marks, list(b"{[")), np.int8(1), np.int8(-1)).cumsum(dtype=np.int32)
        limits.enforce(int(depth.max(initial=0)), limits.NESTING, "levels of brackets")


def _load(text: str) -> Any:
    _check_depth(text)
    return json.loads(
        text,
        object_pairs_hook=Pairs,
        parse_int=lambda digits: int(digits) if len(digits) < 40 else float(digits),
        strict=False,  # Written answers are typed with real line breaks.
    )


def _blank(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def _explain(text: str, error: json.JSONDecodeError) -> UnreadableError:
    before, after = text[max(0, error.pos - 40) : error.pos], text[error.pos : error.pos + 40]
    if not text.strip():
        return UnreadableError(
            "empty-file", "This file is empty.", "Save it again, and check that it has your answers."
        )
    if text.startswith("{\\rtf"):
        cause, hint = "This is rich text, not JSON", "In TextEdit, choose Format > Make Plain Text and save again."
    elif error.msg.startswith("Invalid \\"):
        cause = "A backslash in the text is not doubled"
        hint = "In JSON, write \\\\alpha for \\alpha. Or put written answers in answers.md, which needs no escapes."
    elif not before.strip() and re.match(r"\w+ *(=|<-)", after):
        cause, hint = "This is code, not JSON", "Keep only the part in braces, or write the file with grader.save."
    elif not after.strip() or error.msg.startswith("Unterminated"):
        cause = "The file stops before the JSON is complete"
        hint = (
            "If json.dump raised a TypeError, it met a numpy number: wrap counts in int(...) and the rest in "
            "float(...), or use grader.save(...). Otherwise look for a missing quote or closing bracket."
        )
    elif re.match(r"'|np\.|numpy\.|array\(|None|True|False|nan\b|inf\b", after):
        cause = "This is printed Python, not JSON"
        hint = (
            'JSON looks like {"name": 1, "other": 0.5}: double quotes, plain numbers and null. Write it with json.dump.'
        )
    elif re.match(r"(NA|Inf|TRUE|FALSE)\b|c\(|list\(", after):
        cause, hint = "This is printed R, not JSON", "Write it with jsonlite::write_json(answers, path, digits = NA)."
    elif re.match(r"(tf\.T|t)ensor\(|<tf\.", after):
        cause, hint = "This is a printed tensor, not JSON", "Wrap each value in float(...), or use grader.save(...)."
    elif after[0] == "?":
        cause, hint = "A blank has lost its quotes", 'Write "?" for a value that you leave out.'
    elif after[0] in "“”‘’„":
        cause, hint = "This has curly quotes", 'Use straight ones ("), and edit the file in a plain-text editor.'
    elif re.search(r"\d,$", before) and after[0].isdigit():
        cause, hint = "A number has a comma in it", "Write 0.75 and 9830, not 0,75 and 9,830."
    elif re.match(r"\.\d", after) or (before[-1:].isdigit() and after[0] in "%/."):
        cause, hint = "JSON cannot hold a number written like this", 'Write 0.75, or put it in quotes: "3/4".'
    elif error.msg.startswith("Extra data"):
        cause, hint = "More text follows the end of the JSON", "Write the file once, in mode 'w' and not 'a'."
    elif error.msg.startswith("Expecting ','") and before.endswith('"') and after[0].isalnum():
        cause, hint = "A quote ends the text too early", 'Within an answer, write \\" or use single quotes.'
    elif after[0].isalpha() and error.msg.startswith(("Expecting value", "Expecting property")) and before.strip():
        cause, hint = "A word has no quotes round it", 'Put names and text in double quotes, as in "cutoff": "b".'
    elif not before.strip() and after[0] not in "{[":
        cause, hint = "This does not begin as JSON does", "Fill in the template, which begins with {."
    else:
        cause, hint = f"This is not valid JSON ({error.msg})", "Look just before there for a missing comma or quote."
    return UnreadableError("bad-json", f"{cause}, at column {error.colno}.", hint, line=error.lineno)


def parse_json(text: str) -> tuple[Any, bool]:
    """Give the value, and whether comments or trailing commas had to be passed over."""
    try:
        return _load(text), False
    except json.JSONDecodeError:
        # Blanked and not cut out, so that the line and column of any other fault still hold.
        text = re.sub(_LAST_COMMA, _blank, re.sub(_COMMENT, _blank, text))
    try:
        return _load(text), True
    except json.JSONDecodeError as error:
        raise _explain(text, error) from None
