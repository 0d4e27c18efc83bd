"""`formula` and `number`: one number, recomputed from the question's parameters or compared with the rubric's key."""

from typing import Literal

from grader.metrics.formulas import Formula
from grader.mistakes.mistake import Slip
from grader.model.text import in_full, listed, show
from grader.questions.base import PLAIN_WORDS, Given, Outcome, Question, Setting, Verdict, Work, stored
from grader.questions.marking import Marking
from grader.questions.telling import tell, unexplained
from grader.reading import values
from grader.reading.answers import Blank

_NO_CAUSE = "No known mistake gives this number. Check each step."
_BLANKS = {"value": Blank(values.number, ("answer", "result", "number", "probability", "threshold"))}


def _judge(
    verdict: Verdict, true: float | None, given: Given, setting: Setting, formula: Formula | None = None
) -> Outcome:
    verdict.expected = stored(true)
    if "value" in given and setting.tolerance.agrees(given["value"], true):
        verdict.status, verdict.message = "correct", ""
    elif "value" in given:
        tell({"value": verdict}, Slip(given, {"value": true}, formula=formula), setting.tolerance, PLAIN_WORDS)
    return Outcome({"value": verdict})


class FormulaQuestion(Question):
    kind: Literal["formula"]
    formula: Formula

    rubric_keys = frozenset({"tolerance", "mistakes"})

    def blanks(self, setting: Setting) -> dict[str, Blank]:
        return _BLANKS

    def instructions(self, setting: Setting) -> list[str]:
        parameters = self.formula.model_dump(exclude={"name"}).items()
        stated = listed(f"{name.replace('_', ' ')} = {in_full(value)}" for name, value in parameters)
        return [f"Give one number, for {stated}."]

    def mark(self, given: Given, setting: Setting, work: Work) -> Outcome:
        (general, filled), true = self.formula.written(), self.formula.value()
        verdict = Verdict("incorrect", message=unexplained(general), working=f"{general} = {filled} = {show(true)}.")
        return _judge(verdict, true, given, setting, self.formula)


class NumberQuestion(Question):
    kind: Literal["number"]

    rubric_keys = frozenset({"tolerance", "mistakes", "key"})

    def check_marking(self, marking: Marking, setting: Setting) -> None:
        keys = marking.key if isinstance(marking.key, list) else [marking.key]
        if not keys or not all(isinstance(key, float) or key == "undefined" for key in keys):
            raise ValueError('needs a key that is a number, such as 0.25, or "undefined", or a list of right ones')

    def blanks(self, setting: Setting) -> dict[str, Blank]:
        return _BLANKS

    def instructions(self, setting: Setting) -> list[str]:
        return ["Give one number."]

    def mark(self, given: Given, setting: Setting, work: Work) -> Outcome:
        if setting.released:
            return Outcome({"value": Verdict("withheld", secret="key")})
        listed_keys = setting.marking.key if isinstance(setting.marking.key, list) else [setting.marking.key]
        keys = [key if isinstance(key, float) else None for key in listed_keys]
        outcomes = [_judge(Verdict("incorrect", message=_NO_CAUSE, secret="key"), key, given, setting) for key in keys]
        # The key that the answer meets, or else the one that a known mistake leads from.
        return max(
            outcomes,
            key=lambda outcome: (
                outcome.verdicts["value"].status == "correct",
                bool(outcome.verdicts["value"].diagnoses),
            ),
        )
