"""Tells whom and what a row of a marks sheet is about, even after Excel has reformatted its cells."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from grader.classroom.directory import words_of
from grader.classroom.marks import Scope, short_hash
from grader.classroom.matching import Entry
from grader.classroom.people import EVERYONE
from grader.course.definition import AssignmentDefinition
from grader.reading.names import as_excel_would, name_key
from grader.records.text import normalise

TOTAL = "total"
_KEY = re.compile(r"k[0-9a-f]{12}-\w+")
_MADE_BY_EXCEL = re.compile(
    r"\d([.,]\d+)?E\+\d+|\d\d?[-/. ]+[^\W\d]{3,4}\.?([-/. ]+\d+)?|[^\W\d]{3}[-/. ]+\d\d|\d+[-/.]\d+[-/.]\d+( [\d:]+)?"
)
"""A long number that was rounded, or a date that was made of an id such as 6.1 or 3-2."""


def row_key(student: str, question: str, answer: str = "") -> str:
    """Tie a row to its student, question and answer in a form that Excel leaves alone, unlike 007 or 06.10."""
    return f"k{short_hash(f'{student} {question}')}-{answer}"


def _is_as_excel_writes(cell: str) -> bool:
    return bool(re.fullmatch(r"(0|[1-9]\d*)([.,]\d*[1-9])?", cell))


def _with_one_less(text: str) -> set[str]:
    return {text, *(text[:place] + text[place + 1 :] for place in range(len(text)))}


class _Spellings:
    """Finds names from their spellings."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._pairs: dict[str, tuple[tuple[str, str], ...]] = {}
        for pair in pairs:
            loose = as_excel_would(pair[0])
            self._pairs[loose] = (*self._pairs.get(loose, ()), pair)

    def possible(self, cell: str) -> set[str]:
        return {name for _, name in self._pairs.get(as_excel_would(cell), ())}

    def best(self, cell: str) -> set[str]:
        """Give the names that a cell stands for. A 7 may be what Excel made of 007, but #7 and 007 are exact."""
        is_marked = cell.startswith("#") and not self.possible(cell)
        spelled = cell.removeprefix("#") if is_marked else cell
        exact = {name for spelling, name in self._pairs.get(as_excel_would(spelled), ()) if spelling == spelled}
        exact = {spelled} if spelled in exact else exact
        if is_marked or (exact and not _is_as_excel_writes(cell)):
            return exact
        respelled = {name for spelling, name in self._pairs.get(as_excel_would(cell), ()) if spelling != cell}
        return exact | respelled

    def _rounded_to(self, cell: str) -> list[str]:
        """List the long numbers that Excel would show as this cell, such as 1.23457E+14."""
        shown = re.fullmatch(r"(\d(?:[.,](\d+))?)E\+\d+", cell)
        numbers = [key for key in self._pairs if re.fullmatch(r"\d+|\d\.?\d*e\+\d+", key)] if shown else []
        digits = len(shown[2] or "") if shown else 0
        return [key for key in numbers if f"{float(key):.{digits}E}" == cell.replace(",", ".")]

    def near(self, cell: str) -> set[str]:
        """List the names that the cell could be a slip for."""
        loose = as_excel_would(cell.removeprefix("#"))[:100]
        close = get_close_matches(loose, self._pairs, n=len(self._pairs) or 1, cutoff=0.6)
        # In a short id, one character more, less or other is most of it.
        one_off = [key for key in self._pairs if len(key) <= 3 and _with_one_less(key) & _with_one_less(loose)]
        return {name for key in (*close, *one_off, *self._rounded_to(cell)) for _, name in self._pairs[key]}


class Address(NamedTuple):
    scope: Scope
    name: str
    """The student, the group or `*`. Empty if that is unknown or ambiguous."""
    students: tuple[str, ...]
    """Whom it is about or, without a name, whom it may be about."""
    questions: tuple[str, ...]
    """One, unless the cell is unknown or ambiguous. `TOTAL` is given as an empty name."""
    answer: str = ""

    @property
    def filed_under(self) -> tuple[str, ...]:
        """The students under whom its entry or its hold is kept. A row for everyone is kept once."""
        return (EVERYONE,) if self.scope == "everyone" else self.students


class AddressBook:
    def __init__(self, definition: AssignmentDefinition, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._entry_of = {person.ids[0]: entry for entry in entries for person in entry.people}
        self._left_with = {gone: self.authors(e.student) for e in entries for gone in e.former_members}
        self._members: dict[str, tuple[str, ...]] = {}
        for person in (person for entry in entries for person in entry.people if person.group):
            self._members[name_key(person.group)] = (*self._members.get(name_key(person.group), ()), person.ids[0])
        spellings = [(key, person.ids[0]) for entry in entries for person in entry.people for key in person.ids]
        # The download's own id for someone also names them. It is what a run without the roster wrote.
        own_ids = {key for key, _ in spellings}
        self._download_ids = [
            (key, entry.student)
            for entry in entries
            if entry.submission
            for key in entry.submission.identities
            if key not in own_ids
        ]
        alone = [pair for pair in self._download_ids if len(self._entry_of[pair[1]].people) == 1]
        self._students = _Spellings([*spellings, *(pair for pair in alone if name_key(pair[0]) not in self._members)])
        self._questions = _Spellings((name, name) for name in definition.questions)
        self._written = written = [
            name for name, question in definition.questions.items() if question.is_marked_by_person
        ]
        # A student's own first id goes last, and so wins over another's second id that equals it.
        keyed = [*self._download_ids, *spellings, *((student, student) for student in self._entry_of)]
        self._by_key = {row_key(key, name): (key, student, name) for key, student in keyed for name in written}

    @property
    def everyone(self) -> tuple[str, ...]:
        return tuple(self._entry_of)

    @cached_property
    def _by_name(self) -> list[tuple[frozenset[str], str]]:
        return [(words_of(p.name), p.ids[0]) for entry in self._entries for p in entry.people if p.name]

    def _keyed(self, student_cell: str, question_cell: str, key: str) -> Address | None:
        """Follow the key, unless a marker has copied the row and retyped whom or what it is about."""
        start, dash, answer = key.partition("-")
        if (found := self._by_key.get(start + dash)) is None:
            return None
        written_as, student, question = found

        def still_says(cell: str, name: str, names: _Spellings) -> bool:
            is_mangled = _MADE_BY_EXCEL.fullmatch(cell) and not names.possible(cell)
            return as_excel_would(cell) == as_excel_would(name) or bool(is_mangled)

        if not still_says(student_cell, written_as, self._students):
            return None
        if not still_says(question_cell, question, self._questions):
            return None
        return self._of_answer(student, question, answer)

    def _of_answer(self, student: str, question: str, answer: str) -> Address:
        students = (*self.authors(student), *self._left_with.get(student, ()))
        return Address("answer", self._entry_of[student].student, students, (question,), answer)

    def authors(self, student: str) -> tuple[str, ...]:
        """List all whom this student's submission counts for."""
        return tuple(person.ids[0] for person in self._entry_of[student].people)

    def find(self, student_cell: str, question_cell: str, key: str) -> Address:
        if keyed := self._keyed(student_cell, question_cell, key):
            return keyed
        questions = tuple(sorted(self._questions.best(question_cell)))
        questions = ("",) if not questions and normalise(question_cell) == TOTAL else questions
        if student_cell.removeprefix("'") == EVERYONE:
            return Address("everyone", EVERYONE, (), questions)
        students = tuple(sorted(self._students.best(student_cell)))
        copied_from = self._by_key.get(f"{key.partition('-')[0]}-")
        if copied_from and copied_from[0] == student_cell:
            students = (copied_from[1],)
        is_written = len(questions) == 1 and questions[0] in self._written
        if len(students) == 1 and is_written and not copied_from and _KEY.fullmatch(key):
            # The row was made under other ids, or for someone who has left. It counts only for the same answer.
            return self._of_answer(students[0], questions[0], key.partition("-")[2])
        if len(students) == 1:
            return Address("student", students[0], students, questions)
        if not students and (members := self._members.get(name_key(student_cell))):
            return Address("group", name_key(student_cell), members, questions)
        return Address("student", "", students, questions)

    def suspects(self, student_cell: str) -> list[str]:
        """List the students for whose id, name or group an unknown cell could be a slip."""
        words = words_of(student_cell)
        named = [student for name, student in self._by_name if words and (words <= name or name <= words)]
        groups = get_close_matches(name_key(student_cell), self._members, n=5, cutoff=0.7)
        return sorted({*self._students.near(student_cell), *named, *(s for g in groups for s in self._members[g])})
