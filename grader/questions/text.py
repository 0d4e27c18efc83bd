"""`text`: prose for a marker. It is never scored by keywords."""

from typing import Literal

from grader.questions.base import Given, Outcome, Question, Setting, Verdict, Work
from grader.reading import values
from grader.reading.answers import Blank


class TextQuestion(Question):
    kind: Literal["text"]

    rubric_keys = frozenset({"guide"})

    def blanks(self, setting: Setting) -> dict[str, Blank]:
        return {"text": Blank(values.prose, ("answer", "explanation", "value"), is_prose=True)}

    def instructions(self, setting: Setting) -> list[str]:
        return [f"A marker reads this. Write it in `answers.json`, or in `answers.md` under `## {self.id}`."]

    def mark(self, given: Given, setting: Setting, work: Work) -> Outcome:
        if not setting.marking.points:
            return Outcome({"text": Verdict("correct", message="This carries no points, so nobody marks it.")})
        return Outcome({"text": Verdict("pending")})
