"""The most that the grader will read. Each is far above real use, and is checked before the work is done."""

from grader.records.errors import UnreadableError

MB = 1_000_000
ANSWERS_BYTES = 5 * MB
NESTING = 64
HEADINGS = 1_000
TABLE_BYTES = 180 * MB
TABLE_ROWS = 5_000_000
TABLE_COLUMNS = 2_000
TABLE_CELLS = 50_000_000
WORKBOOK_BYTES = 100 * MB
WORKBOOK_CELLS = 5_000_000
ARCHIVE_ENTRIES = 10_000
ARCHIVE_BYTES = 500 * MB
INNER_ARCHIVE_BYTES = 100 * MB
ARCHIVE_DEPTH = 3
NOTEBOOK_BYTES = 50 * MB
NOTEBOOK_VALUES = 3_000_000
NOTEBOOK_PARTS = 200_000
NOTEBOOKS = 20
KEPT_OUTPUTS = 200
"""Only the latest of a notebook's checks and saves are read."""
KEPT_FILES = 100
KEPT_BYTES = 5 * MB
"""What one output keeps, once it is zipped."""
KEPT_UNPACKED_BYTES = 100 * MB
PICTURE_BYTES = 20 * MB
PICTURE_PIXELS = 50_000_000
JPEG_SCANS = 64
FIGURE_PAGES = 4
PDF_SECONDS = 5
PDF_MEMORY = 1500 * MB
JAVA_SEQUENCES = 200
"""ftfy copies the rest of the file for each one that it decodes."""
_ONLY_WHAT_IS_ASKED = "Hand in only the files and columns that the handout asks for."


def enforce(amount: int, limit: int, what: str, hint: str = _ONLY_WHAT_IS_ASKED) -> None:
    """Refuse an amount past its limit. `what` is a plural, such as "rows"."""
    if amount > limit:
        message = f"This has more than {limit:,} {what}, which is the most that the grader reads."
        raise UnreadableError("too-large", message, hint)
