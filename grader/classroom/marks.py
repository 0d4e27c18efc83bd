"""Reads what markers typed, in `marks.csv` and any other `marks*` file, and settles it for each submission."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from grader.classroom.attention import Concern
from grader.classroom.matching import Entry
from grader.classroom.roster import staff_table
from grader.course.assignment import Plan
from grader.engine.adjustments import Mark
from grader.model.errors import UnreadableError, UsageError
from grader.model.report import QuestionResult
from grader.model.text import excerpt, fold, listed, points, printable
from grader.reading.numbers import parse_number

MARKS = "marks.csv"
COLUMNS = ("student", "question", "points", "comment", "max_points", "answer", "guide", "key")


class Typed(NamedTuple):
    """A row in which a marker typed something."""

    where: str
    points: str
    comment: str
    answer: str
    """The hash of the answer that was marked. Empty in a row that the marker added."""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def answer_hash(result: QuestionResult) -> str:
    return _digest(" ".join(printable(str(result.fields[0].given)).split()))


def row_key(student: str, question: str, answer: str = "") -> str:
    """Tie a row to its student, question and answer in a form that Excel leaves alone, unlike 007 or 06.10."""
    return f"k{_digest(f'{student} {question}')}-{answer}"


def _as_excel_would(text: str) -> str:
    text = fold(text).removeprefix("'")
    return f"{float(text.replace(',', '.')):.15g}" if re.fullmatch(r"\d{1,30}([.,]\d*)?", text) else text


class _Names:
    """Finds a student or a question from what is in a cell, even after Excel has reformatted it."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        self._spellings: dict[str, tuple[tuple[str, str], ...]] = {}
        for pair in names:
            loose = _as_excel_would(pair[0])
            self._spellings[loose] = (*self._spellings.get(loose, ()), pair)

    def possible(self, cell: str) -> set[str]:
        return {name for _, name in self._spellings.get(_as_excel_would(cell), ())}

    def find(self, cell: str) -> str:
        found = {name for spelling, name in self._spellings.get(_as_excel_would(cell), ()) if spelling == cell}
        found = {cell} if cell in found else found or self.possible(cell)
        return next(iter(found)) if len(found) == 1 else ""


@dataclass
class Marks:
    typed: dict[str, dict[str, list[Typed]]] = field(default_factory=dict)
    """By the submission's first student, and then by question."""
    listed: set[str] = field(default_factory=set)
    """The key that each row of `marks.csv` would be given today."""
    concerns: list[Concern] = field(default_factory=list)


def marks_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("marks*") if path.suffix.lower() in (".csv", ".xlsx"))


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Read the file now, and keep only the columns that count: the answers are most of its size."""
    table = staff_table(path, set(COLUMNS))
    try:
        places = [table.find(name) for name in ("student", "question", "points", "comment", "key")]
    except UnreadableError as error:
        raise UsageError(error.located(str(path))) from None
    if None in places[:3]:
        raise UsageError(f"{path} must keep its columns student, question and points. Nothing was changed.")
    columns = [repeat("") if place is None else (cell.as_py() for cell in table.columns[place]) for place in places]
    return (
        (f"{path.name}, row {line}", [cell.strip() for cell in cells])
        for line, *cells in zip(table.lines, *columns, strict=False)
    )


def read_marks(paths: Sequence[Path], plan: Plan, entries: Sequence[Entry]) -> Marks:
    marks = Marks()
    if not paths:
        return marks
    files = [(path, _rows(path)) for path in paths]
    aliases = [
        (key, e.student) for e in entries for key in (e.submission.identities if e.submission else e.people[0].ids)
    ]
    students, questions = _Names(aliases), _Names((name, name) for name in plan.questions)
    written = [name for name, question in plan.questions.items() if question.kind == "text"]
    by_key = {
        row_key(key, name): (student, name)
        for key, student in aliases
        for name in written
        if students.find(key) == student
    }
    for path, rows in files:
        for where, (student_cell, question_cell, score, comment, key) in rows:
            start, dash, answer = key.partition("-")
            student, question = by_key.get(start + dash, ("", ""))
            # A marker may copy a row and retype whom it is about. Then the cells hold, and the key does not.
            if (
                student not in (students.possible(student_cell) or {student})
                or question not in (questions.possible(question_cell) or {question})
                or not student
            ):
                student, question, answer = students.find(student_cell), questions.find(question_cell), ""
            if student and question:
                if path.name == MARKS:
                    marks.listed.add(row_key(student, question, answer))
                if score or comment:
                    marks.typed.setdefault(student, {}).setdefault(question, []).append(
                        Typed(where, score, comment, answer)
                    )
            elif score or comment:
                unknown = (
                    f"the student {excerpt(student_cell)}" if not student else f"the question {excerpt(question_cell)}"
                )
                marks.concerns.append(Concern("marks", student, f"{where}: {unknown} is unknown or ambiguous."))
    return marks


def _points(row: Typed, result: QuestionResult) -> float:
    score, slash, out_of = row.points.partition("/")
    with suppress(UnreadableError):
        value = parse_number(score, "decimal")
        if (
            value is not None
            and 0 <= value <= result.max_score
            and "%" not in score
            and (not slash or parse_number(out_of, "decimal") == result.max_score)
        ):
            if result.kind == "text" or row.comment:
                return value
            raise ValueError(f"{row.where}: overriding {result.id} needs a reason in the comment.")
    raise ValueError(f"{row.where}: {excerpt(row.points)} is not a mark from 0 to {points(result.max_score)}.")


def settle(typed: Mapping[str, list[Typed]], results: Sequence[QuestionResult]) -> tuple[dict[str, Mark], list[str]]:
    """Give the marks to apply, and why any others cannot be. A mark for an answer that has since changed lapses."""
    marks, problems = {}, []
    for result in results:
        rows = [row for row in typed.get(result.id, ()) if row.answer in ("", answer_hash(result))]
        try:
            given = {_points(row, result): row.where for row in rows if row.points}
        except ValueError as error:
            problems.append(str(error))
            continue
        if len(given) > 1:
            problems.append(
                f"Markers differ on {result.id}: "
                f"{listed(f'{points(value)} in {where}' for value, where in given.items())}."
            )
        elif rows:
            marks[result.id] = Mark(
                next(iter(given), None), " ".join(dict.fromkeys(row.comment for row in rows if row.comment))
            )
    return marks, problems
