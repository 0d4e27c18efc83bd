"""What an attempt has of the predictions and choices that a student commits to."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from grader.engine.commitment import read_work
from grader.engine.doubts import documents_among
from grader.records.report import Finding
from grader.site.models import Attempt
from grader.site.standing import Standing


class Commitment(NamedTuple):
    """What committing an attempt would freeze."""

    faults: list[str]
    files: list[str]
    answers: dict[tuple[str, str], object]
    """By question and field. A blank is `None`."""

    def is_at_fault(self, file: str) -> bool:
        return any(fault.startswith(f"{file} ") for fault in self.faults)

    @property
    def blanks(self) -> list[str]:
        return list(dict.fromkeys(question for (question, _), value in self.answers.items() if value is None))

    @property
    def is_empty(self) -> bool:
        return not self.files and all(value is None for value in self.answers.values())

    @property
    def is_whole(self) -> bool:
        return not self.faults and not self.blanks


def commitment_in(standing: Standing, attempt: Attempt) -> Commitment:
    loaded = standing.loaded(1)
    work, faults = read_work(loaded, standing.submission(attempt, None)), []
    for wanted in loaded.prediction_files:
        columns = work.predictions.get(wanted.file, {})
        is_whole = bool(columns) and set(wanted.columns) <= set(columns)
        if not is_whole or (
            wanted.file == wanted.data.predictions and any(np.isnan(c[wanted.rows]).any() for c in columns.values())
        ):
            faults.append(f"{wanted.file} is missing or cannot be used in full")
    fields = [(question, name) for question, names in loaded.committed_fields.items() for name in names]
    if work.answers_failed or any(field in work.answers.unreadable for field in fields):
        faults.append("an answer that would be frozen cannot be read")
    given = {(q, name): work.answers.values.get(q, {}).get(name, "") for q, name in fields}
    answers = {
        field: None if value == "" else "undefined" if value is None else value for field, value in given.items()
    }
    return Commitment(faults, [wanted.file for wanted in loaded.prediction_files], answers)


def show_other_choices(findings: Iterable[Finding]) -> bool:
    """Tell whether these are the findings of an attempt whose predictions or choices are not the committed ones."""
    return any(finding.code == "already-committed" for finding in findings)


def differs_from_commitment(standing: Standing, attempt: Attempt) -> bool:
    if standing.commitment is None:
        return False
    return show_other_choices(read_work(standing.loaded(2), standing.submission(attempt, standing.commitment)).findings)


def say_the_same(standing: Standing, one: Attempt, other: Attempt) -> bool:
    """Tell whether two attempts have the same answers, and no document beside them that a marker might read."""
    first, second = (read_work(standing.loaded(2), standing.submission(each, None)) for each in (one, other))
    return first.answers.values == second.answers.values and not documents_among([*first.unread, *second.unread])
