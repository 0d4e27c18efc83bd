"""Turns diagnoses into hints, so that one slip is told once however many fields it spoils."""

from collections.abc import Mapping

from grader.questions.base import Verdict
from grader.records.data import Words
from grader.records.report import SAME_CAUSE
from grader.tasks.binary.mistakes.diagnosis import diagnose
from grader.tasks.binary.mistakes.mistake import WrongAnswer
from grader.tasks.tolerance import Tolerance


def tell(verdicts: Mapping[str, Verdict], answer: WrongAnswer, tolerance: Tolerance, words: Words) -> None:
    """Name the mistake behind each incorrect field. A field that none explains keeps the hint that it has."""
    told: dict[str, str] = {}
    for name, diagnoses in diagnose(answer, tolerance).items():
        verdict = verdicts[name]
        if verdict.status != "incorrect" or not diagnoses:
            continue
        hints = [diagnosis.mistake.worded(words, diagnosis.detail) for diagnosis in diagnoses]
        message = hints[0]
        if len(hints) > 1:
            message = "More than one mistake gives this. " + " ".join(
                f"({n}) {hint}" for n, hint in enumerate(hints, 1)
            )
        verdict.diagnoses = tuple(diagnosis.mistake.code for diagnosis in diagnoses)
        verdict.message = f"{SAME_CAUSE} {told[message]}." if message in told else message
        told.setdefault(message, name)


def unexplained(definition: str) -> str:
    return f"No known mistake gives this number. Take {definition}."
