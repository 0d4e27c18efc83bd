"""Chooses, for each wrong number, the known mistakes that account for it best. It never guesses."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from grader.records.data import Words


@dataclass(frozen=True, eq=False)
class KnownMistake:
    """A hint may name `{positive}`, `{negative}`, `{rows}` and the account's `{detail}`, but no value.

    Each is made once, in a catalogue, and so equals only itself.
    """

    code: str
    title: str
    """What the student did, in a few words for staff."""
    hint: str
    lesson: str
    last_resort: bool = False

    def worded(self, words: Words, detail: str = "") -> str:
        return self.hint.format(positive=words.positive, negative=words.negative, rows=words.rows, detail=detail)


class OnDemand(Mapping[str, Any]):
    """Values that are worked out only when they are read. One field rules most accounts out."""

    def __init__(self, names: Collection[str], value: Callable[[str], Any]) -> None:
        self._names, self._value = names, value

    def __getitem__(self, name: str) -> Any:
        return self._value(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Account(NamedTuple):
    """What someone who made one mistake would have written, by field."""

    mistake: KnownMistake
    values: Mapping[str, Any]
    detail: str = ""


class Diagnosis(NamedTuple):
    mistake: KnownMistake
    detail: str
    explains: list[str]
    contradicted_by: int

    @property
    def rank(self) -> tuple[bool, int, int]:
        return not self.mistake.last_resort, len(self.explains), -self.contradicted_by


Diagnoses = dict[str, list[Diagnosis]]
"""By wrong field."""


def best_accounts(
    accounts: Iterable[Account],
    given: Mapping[str, Any],
    wrong: Collection[str],
    agrees: Callable[[str, Any, Any], bool],
) -> Diagnoses:
    """Prefer the mistake that explains most wrong fields and that fewest other fields speak against. Keep ties."""

    def fits(name: str, values: Mapping[str, Any]) -> bool:
        return name in values and agrees(name, given[name], values[name])

    found, is_all_explained = [], False
    for mistake, values, detail in accounts:
        # Once one mistake explains every wrong field, no other can tie with it unless it does too.
        if is_all_explained and not all(fits(name, values) for name in wrong):
            continue
        if explains := [name for name in values if name in wrong and agrees(name, given[name], values[name])]:
            against = [name for name in values if name in given and not fits(name, values)]
            found.append(Diagnosis(mistake, detail, explains, len(against)))
            is_all_explained |= len(explains) == len(wrong) and not mistake.last_resort
    chosen = {}
    for name in wrong:
        rivals = [diagnosis for diagnosis in found if name in diagnosis.explains]
        top = max((diagnosis.rank for diagnosis in rivals), default=None)
        best = {diagnosis.mistake.code: diagnosis for diagnosis in reversed(rivals) if diagnosis.rank == top}
        if len(best) > 2:
            best.pop("other-metric", None)  # The rest say the same, and say why.
        chosen[name] = list(reversed(best.values()))
    return chosen
