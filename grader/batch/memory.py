"""What one run must tell the next that the reports do not: the circumstances of added rows, and its own files."""

from pathlib import Path

from pydantic import Field, ValidationError

from grader.classroom.marks import Situation
from grader.records.errors import UsageError
from grader.records.schema import Schema

MEMORY = "batch-memory.json"


class Circumstances(Schema):
    """How things stood when a run first met an added row."""

    sheet: str
    out_of: tuple[float, ...] = Field(description="What its question was worth. Two values, if that had just changed.")
    comments: tuple[str, ...] = Field(default=(), description="Every comment that it has had.")
    is_for_group: bool = Field(default=False, description="Version 0.1.0 applied a member's row to the whole group.")
    situations: dict[str, Situation] = Field(default_factory=dict, description="By student.")


class Memory(Schema):
    runs: int = Field(default=0, description="How many runs have changed a mark.")
    inputs: tuple[str, ...] = Field(default=(), description="The names of the sources, and of the sheets in --marks.")
    rows: dict[str, Circumstances] = Field(default_factory=dict, description="By student, question and points.")
    outputs: dict[str, str] = Field(default_factory=dict, description="The SHA-256 of each sheet as it was written.")


def read_memory(folder: Path) -> Memory:
    try:
        return Memory.model_validate_json((folder / MEMORY).read_bytes())
    except FileNotFoundError:
        return Memory()
    except ValidationError:
        raise UsageError(
            f"{folder / MEMORY} is damaged. Restore it, or delete it: added rows are then taken to be out of the "
            "points that their questions had in the last run."
        ) from None
