"""JSON Schemas of the file formats, for editors."""

from functools import reduce
from operator import or_
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

from grader.course.rubric import Rubric
from grader.course.spec import AssignmentSpec
from grader.questions import KINDS, question_class
from grader.reading.answers import AnswersFile
from grader.reading.predictions import PredictionRow
from grader.records.report import Report


def json_schemas() -> dict[str, dict[str, Any]]:
    # Loading validates each question by itself, to name it in errors. An editor needs them within the whole.
    any_kind: Any = reduce(or_, map(question_class, KINDS))
    question: Any = Annotated[any_kind, Field(discriminator="kind")]
    entry: Any = reduce(or_, (question_class(kind).rubric_schema for kind in KINDS))
    models: dict[str, type[BaseModel]] = {
        "assignment": create_model("Assignment", __base__=AssignmentSpec, question=(list[question], ...)),
        "rubric": create_model("Rubric", __base__=Rubric, question=(dict[str, entry | dict[str, entry]], ...)),
        "answers": AnswersFile,
        "predictions": PredictionRow,
        "report": Report,
    }
    modes: dict[str, Any] = {"report": "serialization"}
    return {name: model.model_json_schema(mode=modes.get(name, "validation")) for name, model in models.items()}
