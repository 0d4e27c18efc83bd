"""A question's entry in the rubric."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from grader.metrics.tolerance import Tolerance
from grader.mistakes.catalogue import CATALOGUE, FROM_TEST
from grader.model.schema import Schema
from grader.model.text import suggestion

Points = Annotated[float, Field(ge=0)]


class MistakePolicy(Schema):
    credit: float = Field(default=0, ge=0, le=1, description="The share of a field's points that it still earns.")
    hint: str = Field(default="", description="Added to the hint. Released to students.")
    text: str = Field(default="", description="Added to the working, once grades are out.")


class Marking(Schema):
    points: Points
    bonus: bool = Field(default=False, description="Its points count, but are no part of the maximum.")
    weights: dict[str, Points] = Field(default_factory=dict, description="By field. A field left out weighs 1.")
    tolerance: Tolerance | None = None
    mistakes: dict[str, MistakePolicy] = Field(default_factory=dict)
    explanation: str = Field(default="", description="Shown once grades are out.")
    key: float | str | list[str] | list[float | str] | dict[str, str] | None = None
    feedback: dict[str, str] = Field(default_factory=dict, description="By option, for a student who wrongly picks it.")
    guide: str = Field(default="", description="For the marker of a written answer.")
    baseline: float | str | None = Field(default=None, description="A value, or the fixture's column of its scores.")
    reference: float | str | None = Field(default=None, description="A value, or the fixture's column of its scores.")

    @field_validator("mistakes")
    @classmethod
    def _known_codes(cls, mistakes: dict[str, MistakePolicy]) -> dict[str, MistakePolicy]:
        for code, policy in mistakes.items():
            if code not in CATALOGUE:
                raise ValueError(f'has "{code}", which is not a known code. {suggestion(code, list(CATALOGUE))}')
            if code in FROM_TEST and policy.credit:
                raise ValueError(f'gives credit for "{code}", but the test split may play no part in a mark')
        return mistakes

    def public(self) -> dict[str, Any]:
        """Give what a released rubric may hold: all that a mark needs, except secrets."""
        allowed: Any = {"points": True, "bonus": True, "weights": True, "tolerance": True}
        allowed["mistakes"] = {
            code: {"credit", "hint"} for code, policy in self.mistakes.items() if policy.credit or policy.hint
        }
        return self.model_dump(include=allowed, exclude_defaults=True)
