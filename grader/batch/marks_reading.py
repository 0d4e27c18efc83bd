"""Turns the rows of the marks sheets into typed entries. Each row is used, or accounted for."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from grader.batch.addressing import TOTAL, Address, AddressBook, row_key
from grader.batch.memory import Circumstances, Memory
from grader.batch.previous import PreviousRun
from grader.batch.roster import staff_table
from grader.classroom.attention import Concern
from grader.classroom.marks import MarkerEntry, Situation, situation_of
from grader.classroom.matching import Entry
from grader.course.definition import AssignmentDefinition
from grader.reading.files import decode, is_clutter
from grader.reading.layout import split_rows
from grader.reading.numbers import parse_number
from grader.reading.workbook import shows_percentages
from grader.records.errors import UnreadableError, UsageError
from grader.records.report import Hold
from grader.records.text import excerpt, listed, points, suggestion

MARKS = "marks.csv"
COLUMNS = ("student", "question", "points", "comment", "max_points", "answer", "guide", "key", "also_see")
_MOST_STRANGERS = 50
_MAY_BE_MEANT = "It may be meant for this student."
_WRITE_EXACTLY = "Excel makes 7 of 007, so write the id with # before it, as in #007."
_WHOLE_ROW = re.compile(r"[^,;\t]+([,;\t])[^,;\t]*\1\s*[-+.\d,;\t]")
"""A student, a question and points, typed with another separator than the sheet's."""
_READABLE = (".csv", ".tsv", ".xlsx", ".ods")
_UNREADABLE = (".xls", ".numbers", ".gsheet", ".xlsm")


class Row(NamedTuple):
    sheet: str
    source: str
    student: str
    question: str
    points: str
    comment: str
    max_points: str
    key: str
    has_answer: bool
    may_be_percentage: bool
    """A workbook holds 75% as 0.75."""


@dataclass
class Marks:
    entries: defaultdict[str, list[MarkerEntry]] = field(default_factory=lambda: defaultdict(list))
    """By student, and under `EVERYONE`."""
    holds: defaultdict[str, list[Hold]] = field(default_factory=lambda: defaultdict(list))
    """Likewise."""
    listed: set[str] = field(default_factory=set)
    """The key that each row of `marks.csv` would be given today."""
    concerns: list[Concern] = field(default_factory=list)
    remembered: dict[str, Circumstances] = field(default_factory=dict)


class _BadEntryError(Exception):
    """A row that makes no sense. The message says how to mend it."""


def _is_ours(row: Row) -> bool:
    """A row that the grader wrote itself holds no slip. If its student is unknown, they have left the class."""
    return row.key.startswith(row_key(row.student, row.question))


def _require_closed_quotes(path: Path, text: str, separator: str) -> None:
    """After a quote that is never closed, the lines of students' answers would be read as rows."""
    reader, last_good_line = split_rows(text, separator, strict=True), 0
    try:
        for _ in reader:
            last_good_line = reader.line_num
    except csv.Error:
        raise UsageError(
            f"{path}, line {last_good_line + 1}: a cell starts with a quote, and does not end with one. Close or "
            "remove it. Nothing was changed."
        ) from None


def _rows(path: Path, *, strict: bool = True) -> Iterator[Row]:
    """Read the file now, and keep only the columns that count: the answers are most of its size."""
    from grader.reading.arrow import filled  # Loads pyarrow, which many runs do not need.

    table = staff_table(path, set(COLUMNS))
    try:
        places = [table.find(name) for name in ("student", "question", "points", "comment", "max_points", "key")]
        answers = table.find("answer")
    except UnreadableError as error:
        raise UsageError(error.located(str(path))) from None
    if None in places[:3]:
        raise UsageError(f"{path} must keep its columns student, question and points. Nothing was changed.")
    columns = [repeat("") if place is None else table.texts(place) for place in places]
    has_answers = repeat(False) if answers is None else filled(table.columns[answers]).tolist()
    lines, separator = table.lines, table.separator
    del table  # A sheet of essays is large, so only one copy of it is held at a time.
    content = path.read_bytes()
    has_percentages = content.startswith(b"PK") and shows_percentages(content)
    if strict and not content.startswith(b"PK"):
        text = decode(content)[0]
        del content
        _require_closed_quotes(path, text, separator)
    return (
        Row(path.name, f"{path.name}, row {line}", *(cell.strip() for cell in cells), has_answer, has_percentages)  # type: ignore[call-arg]
        for line, has_answer, *cells in zip(lines, has_answers, *columns, strict=False)
    )


def find_sheets(folder: Path, named: Sequence[Path], ours: Iterable[str]) -> tuple[list[Path], list[Path]]:
    """List the marks sheets to read, and the other files in the results folder that may hold marks."""
    sheets, look_alikes, skipped = [], [], {*ours} - {MARKS}
    for path in sorted(folder.iterdir()):
        name, suffix = path.name.lower(), path.suffix.lower()
        if not path.is_file() or is_clutter(name) or path.name in skipped or any(map(path.samefile, named)):
            continue
        if name.startswith("marks") and suffix in _READABLE:
            sheets.append(path)
        elif "marks" in name and suffix in _UNREADABLE:
            raise UsageError(f"{path} looks like marks, but cannot be read. Save it as .xlsx or .csv, or move it away.")
        elif suffix in (*_READABLE, ".txt", ".xls"):
            look_alikes.append(path)
    return [*sheets, *named], look_alikes


def _number(text: str) -> float | None:
    try:
        value = None if "%" in text or "/" in text else parse_number(text.removeprefix("'"), "decimal")
    except UnreadableError:
        return None
    return value if value is not None and abs(value) < 1e9 else None


class _Reader:
    def __init__(
        self, definition: AssignmentDefinition, entries: Sequence[Entry], previous: PreviousRun, memory: Memory
    ) -> None:
        self.definition, self.previous, self.memory = definition, previous, memory
        self.book, self.marks = AddressBook(definition, entries), Marks()
        self.is_upgrade = previous.exists and not memory.outputs
        """Whether the last run left no memory, as version 0.1.0 did not."""
        self.seen: set[tuple[object, ...]] = set()
        self.strangers: dict[str, list[str]] = {}
        """By a cell that names nobody: what is to be said of each row that has it."""

    def hold(self, address: Address, message: str) -> None:
        for student in address.filed_under:
            self.marks.holds[student].append(Hold(topic="marks", message=message))

    def _situation(self, student: str, question: str) -> Situation | None:
        """Give how the question stood in the last run, which is what the author of a new row had before them."""
        report = self.previous.report(student)
        return situation_of(report, question or None) if report else None

    def _had(self, student: str, question: str, score: float) -> bool:
        """Tell whether a person's entry gave a student this score in the last run."""
        report = self.previous.report(student)
        return report is not None and any(
            q.id == question and q.override and q.score == score for q in report.questions
        )

    def _first_seen(self, row: Row, address: Address, given: float) -> Circumstances:
        (question,) = address.questions
        if not question:
            return Circumstances(sheet=row.sheet, out_of=())
        then, now = self.previous.points.get(question, 0), self.definition.rubric_entries[question].points
        was_applied = bool(address.students) and self._had(address.students[0], question, given)
        others = set(self.book.authors(address.name)) - {address.name} if address.scope == "student" else set()
        return Circumstances(
            sheet=row.sheet,
            out_of=tuple(dict.fromkeys(filter(None, (then,) if was_applied and self.is_upgrade else (then, now)))),
            is_for_group=self.is_upgrade and any(self._had(other, question, given) for other in others),
        )

    def _circumstances(self, row: Row, address: Address, given: float) -> Circumstances:
        """Recall how things stood when an added row was first seen, or note how they stand."""
        (question,), key = address.questions, json.dumps([address.name, address.questions[0], given])
        known = self.marks.remembered.get(key) or self.memory.rows.get(key) or self._first_seen(row, address, given)
        # A changed comment shows that someone has looked again.
        is_confirmed = key in self.memory.rows and row.comment not in known.comments
        situations = {} if is_confirmed else dict(known.situations)
        for student in set(address.students) - set(situations):
            situations |= {student: then} if (then := self._situation(student, question)) else {}
        circumstances = self.marks.remembered[key] = Circumstances(
            sheet=row.sheet,
            out_of=known.out_of or self._first_seen(row, address, given).out_of,
            comments=tuple(dict.fromkeys((*known.comments, row.comment))),
            is_for_group=known.is_for_group and not is_confirmed,
            situations=dict(sorted(situations.items())),
        )
        return circumstances

    def _maxima_in_doubt(self, row: Row, address: Address, given: float, stated: float) -> Sequence[float]:
        """Version 0.1.0 took points as they stood after a reweighting. Whether they were retyped, nobody knows."""
        (question,), key = address.questions, json.dumps([row.key, given, stated])
        then = self.previous.points.get(question, stated)
        if key in self.memory.rows:
            self.marks.remembered[key] = self.memory.rows[key]
        elif self.is_upgrade and abs(then - stated) > 1e-4 and self._had(address.students[0], question, given):
            self.marks.remembered[key] = Circumstances(sheet=row.sheet, out_of=(stated, then))
        return self.marks.remembered[key].out_of if key in self.marks.remembered else ()

    def _out_of(self, row: Row, address: Address, given: float, remembered: Sequence[float]) -> float:
        worth = self.definition.rubric_entries[address.questions[0]].points
        if "/" in row.points:
            return _number(row.points.partition("/")[2]) or -1
        # A row that was copied and retyped still has the maximum of the question that it was copied from.
        is_copy = address.scope != "answer" and bool(row.key or row.has_answer)
        if row.max_points and not is_copy:
            if not (stated := _number(row.max_points)):
                raise _BadEntryError(f"max_points is {excerpt(row.max_points)}. Put there what the mark is out of.")
            remembered = self._maxima_in_doubt(row, address, given, stated) if address.scope == "answer" else ()
            if not remembered:
                return worth if abs(stated - worth) < 1e-4 else stated
        possible = [out_of for out_of in remembered if given <= out_of]
        if len(possible) > 1 and given:
            either = listed((f"{points(given)}/{points(out_of)}" for out_of in possible), "or")
            raise _BadEntryError(f"its question's points changed, and it may be out of either. Write {either}.")
        return (possible or remembered or [worth])[-1]

    def _entry(self, row: Row, address: Address) -> tuple[MarkerEntry, Circumstances | None]:
        (question,) = address.questions
        entry = MarkerEntry(row.source, address.scope, question or None, None, 0, row.comment, address.answer)
        entry = replace(entry, sheet=row.sheet)
        if not row.points:
            return entry, None
        given = _number(row.points if not question else row.points.partition("/")[0])
        if row.may_be_percentage and given and 0 < given <= 1 and "/" not in row.points:
            raise _BadEntryError(
                f"{row.points} may be a cell shown as a percentage. Format the sheet's cells as numbers."
            )
        if not question:
            if given is None or (given < 0 and address.scope == "everyone"):
                signs = "2, since * never lowers a mark" if address.scope == "everyone" else "2 or -2"
                raise _BadEntryError(
                    f"{excerpt(row.points)} is not a change to the total. Write a number such as {signs}."
                )
            if not row.comment:
                raise _BadEntryError("a change to the total needs a reason in the comment.")
            return replace(entry, points=given), self._circumstances(row, address, given)
        known = None if address.scope == "answer" or given is None else self._circumstances(row, address, given)
        worth = self.definition.rubric_entries[question].points
        if not worth:
            return replace(entry, points=0), None  # The question is dropped, and its marks with it.
        out_of = self._out_of(row, address, given or 0, known.out_of if known else ())
        if given is None or not 0 <= given <= out_of:
            most = out_of if out_of > 0 else worth
            other = f" For a mark out of {points(worth)}, write it as N/{points(worth)}." if most != worth else ""
            raise _BadEntryError(f"{excerpt(row.points)} is not a mark from 0 to {points(most)}.{other}")
        if not self.definition.questions[question].is_marked_by_person and not row.comment:
            raise _BadEntryError(f"overriding {question} needs a reason in the comment.")
        return replace(entry, points=given, out_of=out_of), known

    def _report_unknown_student(self, row: Row, address: Address) -> None:
        step = _WRITE_EXACTLY if address.students else "Correct or delete the row."
        message = f"{row.source}: the student {excerpt(row.student)} is unknown or ambiguous. {step}"
        self.marks.concerns.append(Concern("marks", "", message))
        if address.students:
            self.hold(address, f"{message} {_MAY_BE_MEANT}")
        elif not _is_ours(row):
            self.strangers.setdefault(row.student, []).append(message)

    def hold_suspects(self) -> None:
        """Hold those for whom a row that names nobody may be meant. Very many such rows are no slip of the hand."""
        if len(self.strangers) > _MOST_STRANGERS:
            message = (
                f"The marks name {len(self.strangers):,} students who are unknown, such as "
                f"{excerpt(next(iter(self.strangers)))}, and any of those rows may be meant for this student. Use the "
                "ids that grades.csv has, and delete the rows of other classes."
            )
            self.hold(Address("student", "", self.book.everyone, ()), message)
            return
        for cell, messages in self.strangers.items():
            suspects = Address("student", "", tuple(self.book.suspects(cell)), ())
            for message in messages:
                self.hold(suspects, f"{message} {_MAY_BE_MEANT}")

    def read(self, row: Row, *, is_used: bool) -> None:
        address = self.book.find(row.student, row.question, row.key)
        if is_used and not address.name and _WHOLE_ROW.match(row.student) and not _is_ours(row):
            raise UsageError(
                f"{row.source} has {excerpt(row.student)} in one cell. Separate its cells as the other rows do, or add "
                "it in a spreadsheet. Nothing was changed."
            )
        if row.sheet == MARKS and address.scope == "answer":
            self.marks.listed.add(row_key(address.name, address.questions[0], address.answer))
        if not row.points and not row.comment:
            return
        content = (address, row.points, row.comment)
        if not is_used:
            if content not in self.seen:
                step = 'Save it as "marks-<something>.csv" or ".xlsx", or move it out of the folder.'
                message = f"{row.sheet} looks like marks, but was not read. {step}"
                self.hold(address, message)
                if not address.name:
                    self.marks.concerns.append(Concern("marks", "", message))
            return
        self.seen.add(content)
        if not address.name:
            self._report_unknown_student(row, address)
        elif len(address.questions) != 1:
            self._report_unknown_question(row, address)
        else:
            self._add(row, address)

    def _report_unknown_question(self, row: Row, address: Address) -> None:
        step = suggestion(row.question, [*self.definition.questions, TOTAL])
        if address.questions:
            step = _WRITE_EXACTLY
        elif row.key:
            step = "If it was renamed, give it its old id again. To drop it, keep it with points = 0."
        self.hold(address, f"{row.source}: the question {excerpt(row.question)} is unknown or ambiguous. {step}")

    def _add(self, row: Row, address: Address) -> None:
        try:
            entry, known = self._entry(row, address)
        except _BadEntryError as error:
            self.hold(address, f"{row.source}: {error}")
            return
        students = address.filed_under
        if known and known.is_for_group:
            students, entry = self.book.authors(address.name), replace(entry, scope="group")
            message = (
                f"{row.source} is from when a member's row counted for the whole group, and it still does. Put the "
                "group's name in it or, to make it this student's alone, change its comment."
            )
            self.marks.concerns.append(Concern("marks", address.name, message))
        for student in students:
            situation = known.situations.get(student) if known else None
            self.marks.entries[student].append(replace(entry, situation=situation))


def _rows_if_marks(path: Path) -> Iterator[Row]:
    try:
        return _rows(path, strict=False)
    except UsageError:
        return iter(())


def read_marks(
    sheets: Sequence[Path],
    look_alikes: Sequence[Path],
    definition: AssignmentDefinition,
    entries: Sequence[Entry],
    previous: PreviousRun,
    memory: Memory,
) -> Marks:
    if not sheets and not look_alikes:
        return Marks(remembered=memory.rows)
    reader = _Reader(definition, entries, previous, memory)
    for row in (row for path in sheets for row in _rows(path)):
        reader.read(row, is_used=True)
    reader.hold_suspects()
    for row in (row for path in look_alikes for row in _rows_if_marks(path)):
        reader.read(row, is_used=False)
    # A sheet that was left out of this run may be back in the next.
    names = {path.name for path in sheets}
    reader.marks.remembered |= {
        key: known
        for key, known in memory.rows.items()
        if known.sheet not in names and key not in reader.marks.remembered
    }
    reader.marks.concerns = list(dict.fromkeys(reader.marks.concerns))
    return reader.marks
