"""Work that was typed into a platform's own text box, which comes as a web page."""

import re

from grader.reading import limits
from grader.reading.files import decode, read
from grader.records.errors import UnreadableError
from grader.records.submission import File

_BLOCKS = {"p", "div", "br", "li", "tr", "pre", "h1", "h2", "h3", "h4"}


def _text_of(html: str) -> str:
    from html.parser import HTMLParser  # Every batch loads this module, and few meet a text entry.

    pieces: list[str] = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: object) -> None:
            if tag in _BLOCKS:
                pieces.append("\n")

        def handle_data(self, data: str) -> None:
            pieces.append(data)

    parser = Parser()
    parser.feed(html)
    parser.close()
    return "".join(pieces)


def as_file(html: str) -> File:
    """Give pasted answers as JSON. Anything else stays a page, for a person to read."""
    text = _text_of(html).replace("\xa0", " ").strip()
    if text.startswith("{"):
        return File.of("answers-from-text-entry.json", text.encode(errors="replace"))
    has_content = text or re.search("<(img|a|iframe|video) ", html)
    return File.of("text-entry.html", html.encode(errors="replace") if has_content else b"")


def from_page(page: File, *, has_heading: bool = False) -> File:
    """Read a text entry in a download. Canvas puts a heading of its own above it."""
    try:
        html = decode(read(page, limits.ANSWERS_BYTES), as_page=True)[0]
    except UnreadableError:
        return page
    return as_file(html.partition("</h1>")[2] or html if has_heading else html)
