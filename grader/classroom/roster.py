"""Reads a roster: a platform's own gradebook export, or any table with a column of ids."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from grader.classroom.downloads import PLATFORMS
from grader.classroom.platforms import plain
from grader.classroom.platforms.base import Sheet, found
from grader.model.errors import UnreadableError, UsageError
from grader.model.text import excerpt, fold, listed
from grader.reading.names import name_key
from grader.reading.times import parse_time

if TYPE_CHECKING:
    from grader.reading.table import Table

_GROUP = ("group", "group name", "team")
_OWN_TIME = ("submitted", "submitted at")
_DOWNLOAD_ID = "download id"
_GROUP_IDS = ("canvas_user_id", "login_id", *plain.ID_COLUMNS)
_KNOWN = {name_key(name) for name in (*_GROUP_IDS, *_GROUP, "section", "identifier", "grade", "orgdefinedid", "name")}


@dataclass(frozen=True, slots=True)
class Person:
    ids: tuple[str, ...]
    """The first names the student in every output."""
    name: str = ""
    row: int | None = None
    """The place in the roster's table."""
    group: str = ""
    download_id: str = ""
    time: datetime | None = None
    attempt: int | None = None


@dataclass(frozen=True)
class Roster:
    path: Path
    platform: str
    table: "Table"
    sheet: Sheet
    people: list[Person]


def staff_table(path: Path, known: set[str]) -> "Table":
    from grader.reading.table import read_table

    try:
        return read_table(path.read_bytes(), known)
    except UnreadableError as error:
        raise UsageError(error.located(str(path))) from None


def _cells(table: "Table", *names: str) -> list[str]:
    columns = found(table, *names)
    return [text.strip() for text in table.texts(columns[0])] if columns else [""] * len(table)


def _groups(path: Path) -> dict[str, str]:
    table = staff_table(path, _KNOWN)
    if not found(table, *_GROUP) or not found(table, *_GROUP_IDS):
        raise UsageError(f'{path} needs a column of ids, such as "student", and a column "group".')
    return dict(zip(map(fold, _cells(table, *_GROUP_IDS)), _cells(table, *_GROUP), strict=True))


def read_roster(path: Path, groups_path: Path | None = None) -> Roster:
    table = staff_table(path, _KNOWN)
    try:
        platform, sheet = next((name, sheet) for name, each in PLATFORMS.items() if (sheet := each.sheet(table)))
    except StopIteration:
        raise UsageError(f"{path} has no column of ids. Call one {listed(plain.ID_COLUMNS[:5], 'or')}.") from None
    except UnreadableError as error:
        raise UsageError(error.located(str(path))) from None
    memberships = _groups(groups_path) if groups_path else {}
    groups, download_ids, own_times, attempts = (
        _cells(table, *names) for names in (_GROUP, [_DOWNLOAD_ID], _OWN_TIME, ["attempt"])
    )
    platform_times = _cells(table, "Last modified (submission)", "Submission Time")
    people: dict[str, Person] = {}
    for row, cells in enumerate(table.rows()):
        where = f"{path}, line {table.lines[row]}"
        ids = tuple(dict.fromkeys(filter(None, (sheet.clean_id(cells[column]) for column in sheet.ids))))
        if row in sheet.heading_rows:
            continue
        if not ids:
            raise UsageError(f"{where}: this row has no id.")
        if fold(ids[0]) in people:
            raise UsageError(f"{where}: the id {excerpt(ids[0])} occurs twice.")
        time = parse_time(own_times[row] or platform_times[row])
        if own_times[row] and not time:
            raise UsageError(
                f"{where}: {excerpt(own_times[row])} is not a time that can be read safely. Write 2027-03-04 17:15."
            )
        name = " ".join(cells[column].strip() for column in sheet.names).strip()
        group = next((memberships[key] for key in map(fold, ids) if key in memberships), groups[row])
        people[fold(ids[0])] = Person(
            ids, name, row, group, download_ids[row], time, int(attempts[row]) if attempts[row].isdecimal() else None
        )
    return Roster(path, platform, table, sheet, list(people.values()))
