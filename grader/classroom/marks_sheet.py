"""Adds the answers that need a marker to `marks.csv`. What is already there stays, character for character."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from grader.classroom.marks import COLUMNS, MARKS, row_key
from grader.classroom.spreadsheet import number, write_sheet
from grader.course.assignment import Plan
from grader.model.errors import UsageError
from grader.reading.files import decode
from grader.reading.names import name_key

_SORTING_WORDS = 12


class Written(NamedTuple):
    student: str
    question: str
    hash: str
    text: str


def _alike_together(answers: list[Written]) -> list[Written]:
    """Sort by the words that best divide the class, so that answers which make the same point become neighbours."""

    def words(answer: Written) -> set[str]:
        return set(re.findall(r"\w{3,}", answer.text[:2000].lower()))

    users = Counter(word for answer in answers for word in words(answer))
    rank = {
        word: n for n, word in enumerate(sorted(users, key=lambda word: (abs(2 * users[word] - len(answers)), word)))
    }
    return sorted(
        answers, key=lambda answer: (sorted(map(rank.__getitem__, words(answer)))[:_SORTING_WORDS], answer.hash)
    )


def _rows(plan: Plan, answers: Sequence[Written], header: Sequence[str]) -> Iterator[list[str]]:
    places = [name_key(name) for name in header]
    for name, marking in plan.markings.items():
        for answer in _alike_together([answer for answer in answers if answer.question == name]):
            cells = {
                "student": answer.student,
                "question": name,
                "maxpoints": number(marking.points),
                "answer": answer.text,
            }
            cells |= {"guide": marking.guide.strip(), "key": row_key(answer.student, name, answer.hash)}
            yield [cells.get(place, "") for place in places]


def write_extended(path: Path, existing: bytes | None, plan: Plan, answers: Sequence[Written]) -> None:
    if existing is None:
        write_sheet(path, chain([COLUMNS], _rows(plan, answers, COLUMNS)))
        return
    from grader.reading.table import read_table

    table = read_table(existing, set(COLUMNS))
    if existing.startswith(b"PK") or table.find("key") is None:
        raise UsageError(
            f'New answers cannot be added to {MARKS} unless it is a CSV file with its column "key". Rename it to '
            f"marks-1{'.xlsx' if existing.startswith(b'PK') else '.csv'}, which is still read, and run again."
        )
    text = decode(existing)[0]
    text += "" if text.endswith(("\n", "\r")) else "\r\n"
    # Excel's own encoding may lack a new answer's letters, so that one becomes UTF-8.
    write_sheet(
        path,
        _rows(plan, answers, table.header),
        table.separator,
        text,
        "utf-16" if table.encoding == "utf-16" else "utf_8_sig",
    )
