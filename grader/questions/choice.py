"""`choice`: one option, several, or an option for each of several claims."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field, model_validator

from grader.model.text import listed, suggestion
from grader.questions.base import Given, Outcome, Question, Setting, Verdict, Work
from grader.questions.marking import Marking
from grader.reading.answers import Blank
from grader.reading.values import Options


def _check_known(names: Collection[str], options: Collection[str], where: str) -> None:
    for name in names:
        if name not in options:
            raise ValueError(f'{where} has "{name}", which is not an option. {suggestion(name, list(options))}')


def check_options(marking: Marking, options: Collection[str]) -> None:
    """Check the key and feedback of a pick of one. A key may list several options, any of which is right."""
    if not marking.key or not isinstance(marking.key, str | list):
        raise ValueError(f'needs a key, such as key = "{next(iter(options))}"')
    keys = [marking.key] if isinstance(marking.key, str) else list(map(str, marking.key))
    _check_known(keys, options, "key")
    _check_known(marking.feedback, options, "feedback")
    if set(keys) == set(options):
        raise ValueError("the key holds every option, so no answer could be wrong")


def judge_one(picked: str | None, key: object, setting: Setting) -> Verdict:
    if setting.released:
        return Verdict("withheld", secret="key")
    keys = key if isinstance(key, list) else [str(key)]
    if picked in keys:
        return Verdict("correct", picked, secret="key")
    message = setting.marking.feedback.get(picked or "", "Another option fits better.")
    return Verdict("incorrect", listed(keys, "or"), message, secret="key")


class ChoiceQuestion(Question):
    kind: Literal["choice"]
    options: dict[str, str] = Field(min_length=2, description="Each option's short name, and its text.")
    several: bool = Field(default=False, description="Whether to pick every option that applies.")
    claims: dict[str, str] = Field(default_factory=dict, description="Statements, each to be matched with an option.")

    rubric_keys = frozenset({"key", "feedback"})

    @model_validator(mode="after")
    def _has_one_form(self) -> "ChoiceQuestion":
        if self.several and self.claims:
            raise ValueError("give either several = true or claims, not both")
        return self

    def check_marking(self, marking: Marking, setting: Setting) -> None:
        if not self.claims:
            check_options(marking, self.options)
        elif not isinstance(marking.key, dict) or set(marking.key) != set(self.claims):
            raise ValueError(f"the key must be a table with an option for each of {listed(self.claims)}")
        else:
            _check_known(marking.key.values(), self.options, "key")
            _check_known(marking.feedback, self.options, "feedback")

    def blanks(self, setting: Setting) -> dict[str, Blank]:
        options, aliases = Options(self.options), ("answer", "choices", "option", "options", "value")
        if self.claims:
            return dict.fromkeys(self.claims, Blank(options.one))
        return {"choice": Blank(options.many, aliases, ["?"]) if self.several else Blank(options.one, aliases)}

    def instructions(self, setting: Setting) -> list[str]:
        options, claims = (
            "\n".join(f"- `{name}`: {text}" for name, text in items.items()) for items in (self.options, self.claims)
        )
        if self.claims:
            return ["For each of these:", claims, "give the name of one of these:", options]
        if self.several:
            return [
                "List every option that applies. Wrong picks cancel right ones, so listing all earns nothing.",
                options,
            ]
        return ["Give the name of one option.", options]

    def mark(self, given: Given, setting: Setting, work: Work) -> Outcome:
        key = setting.marking.key
        if self.claims:
            keys = key if isinstance(key, dict) else {}
            return Outcome({claim: judge_one(given.get(claim), keys.get(claim), setting) for claim in self.claims})
        if not self.several or setting.released:
            return Outcome({"choice": judge_one(given.get("choice"), key, setting)})
        right = set(map(str, key)) if isinstance(key, list) else {str(key)}
        return Outcome({"choice": self._judge_several(set(given.get("choice", ())), right, setting.marking)})

    def _judge_several(self, picked: set[str], right: set[str], marking: Marking) -> Verdict:
        extra = sorted(picked - right)
        credit = len(picked & right) / len(right) - len(extra) / (len(self.options) - len(right))
        hints = [marking.feedback.get(option, f'"{option}" does not apply.') for option in extra]
        hints += ["Something that applies is left out."] if right - picked else []
        status: Literal["correct", "partial", "incorrect"] = "partial" if credit > 1e-9 else "incorrect"
        expected: list[float | str] = [*sorted(right)]
        return Verdict(
            "correct" if picked == right else status, expected, " ".join(hints), credit=max(credit, 0), secret="key"
        )
