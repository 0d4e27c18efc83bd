"""One module per kind of question: its schema, its blanks, its handout text and its marking."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.questions.base import Question

KINDS = {
    "metrics": "metrics.MetricsQuestion",
    "threshold": "threshold.ThresholdQuestion",
    "formula": "number.FormulaQuestion",
    "number": "number.NumberQuestion",
    "choice": "choice.ChoiceQuestion",
    "text": "text.TextQuestion",
    "model": "model.ModelQuestion",
    "calibration": "calibration.CalibrationQuestion",
    "selection": "selection.SelectionQuestion",
}


def question_class(kind: str) -> type["Question"]:
    """Load a kind when an assignment first uses it."""
    module, name = KINDS[kind].split(".")
    found: type[Question] = getattr(import_module(f"{__name__}.{module}"), name)
    return found
