"""Chooses, for each wrong number, the known mistakes that account for it best. It never guesses."""

from collections.abc import Iterator
from typing import NamedTuple

from grader.tasks.binary.definitions import METRICS, MetricInputs
from grader.tasks.binary.mistakes.catalogue import CATALOGUE
from grader.tasks.binary.mistakes.mistake import Explanation, Mistake, WrongAnswer
from grader.tasks.tolerance import Tolerance


class Diagnosis(NamedTuple):
    mistake: Mistake
    detail: str
    explains: list[str]
    contradicted_by: int

    @property
    def rank(self) -> tuple[bool, int, int]:
        return not self.mistake.last_resort, len(self.explains), -self.contradicted_by


def _accounts(mistake: Mistake, answer: WrongAnswer) -> Iterator[Explanation]:
    if mistake.metrics and answer.inputs:
        yield from mistake.metrics(answer, answer.inputs)
    if mistake.formula and answer.formula:
        yield from (Explanation(dict.fromkeys(answer.wrong, value)) for value in mistake.formula(answer.formula))
    if mistake.number:
        yield from mistake.number(answer)


def is_right(name: str, given: float | None, true: float | None, tolerance: Tolerance) -> bool:
    return given == true if name in METRICS and METRICS[name].is_count else tolerance.agrees(given, true)


def _weigh(mistake: Mistake, account: Explanation, answer: WrongAnswer, tolerance: Tolerance) -> Diagnosis | None:
    values = account.values
    if isinstance(values, MetricInputs):
        # Small counts match by accident, so a case that explains any count must fit them all. Beside right counts,
        # the mistake may have been made in the other fields alone.
        counts = [name for name in answer.given if METRICS[name].is_count]
        may_be_partial = mistake.in_some_fields and not any(name in answer.wrong for name in counts)
        if not may_be_partial and any(values.value(name) != answer.given[name] for name in counts):
            return None
        values = {name: values.value(name) for name in answer.given}
    fits = {
        name: is_right(name, answer.given[name], value, tolerance)
        for name, value in values.items()
        if name in answer.given
    }
    explains = [name for name, fit in fits.items() if fit and name in answer.wrong]
    return Diagnosis(mistake, account.detail, explains, list(fits.values()).count(False)) if explains else None


def diagnose(answer: WrongAnswer, tolerance: Tolerance) -> dict[str, list[Diagnosis]]:
    """Prefer the mistake that explains most wrong fields and that fewest other fields speak against. Keep ties."""
    found = [
        diagnosis
        for mistake in CATALOGUE.values()
        for account in _accounts(mistake, answer)
        if (diagnosis := _weigh(mistake, account, answer, tolerance))
    ]
    chosen = {}
    for name in answer.wrong:
        rivals = [diagnosis for diagnosis in found if name in diagnosis.explains]
        top = max((diagnosis.rank for diagnosis in rivals), default=None)
        best = {diagnosis.mistake.code: diagnosis for diagnosis in reversed(rivals) if diagnosis.rank == top}
        if len(best) > 2:
            best.pop("other-metric", None)  # The rest say the same, and say why.
        chosen[name] = list(reversed(best.values()))
    return chosen
