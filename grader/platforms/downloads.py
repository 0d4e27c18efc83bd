"""What each platform's module provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from grader.classroom.people import Download, Upload, left_behind
from grader.records.submission import File

if TYPE_CHECKING:
    from grader.reading.table import Table


class Sheet(NamedTuple):
    """Where things are in a gradebook export."""

    ids: list[int]
    """The columns of ids. The first names the student, and is the one that the platform's downloads use."""
    names: list[int]
    grades: list[int]
    """The columns that could take the marks."""
    kept: list[int]
    """The other columns that the import needs. Stale grades in the rest must not be uploaded again."""
    imported: Sequence[int] = ()
    """Columns besides the ids that the import reads back, and that must therefore not change by a character."""
    heading_rows: Sequence[int] = ()
    """Rows below the header that are not students."""
    out_of: Callable[[int], str] = lambda _: ""
    """The maximum of a grade column, as written."""
    clean_id: Callable[[str], str] = str.strip
    time: int | None = None
    """The column that says when work was handed in."""
    is_submitted: Callable[[Sequence[str]], bool] = lambda _: False
    """Whether a row says that work was handed in."""
    draft: Callable[[Sequence[str]], str] = lambda _: ""
    """What a row calls work that was saved and never submitted."""
    refusal: Callable[[int], str] = lambda _: ""
    """Why a grade column cannot take points."""


@dataclass(frozen=True)
class Platform:
    name: str
    download: Callable[[Sequence[File]], Download]
    sheet: Callable[["Table"], Sheet | None]


def found(table: "Table", *names: str) -> list[int]:
    return list(dict.fromkeys(column for name in names if (column := table.find(name)) is not None))


def latest(uploads: Sequence[Upload]) -> list[Upload]:
    """Keep each author's last attempt."""
    kept: dict[tuple[str, ...], Upload] = {}
    for upload in sorted(uploads, key=lambda upload: upload.time or datetime.min):
        if earlier := kept.get(upload.authors[0].ids):
            upload.left_behind = left_behind(earlier.files, earlier.left_behind, upload.files)
        kept[upload.authors[0].ids] = upload
    return list(kept.values())
