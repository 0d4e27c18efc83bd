"""A release as a student has it: its files, and its tables as the starter notebook reads them with pandas."""

import io
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from grader.authoring.reference import read_frame
from grader.authoring.release import course_files
from grader.course.assignment import Assignment
from grader.course.definition import load_definition
from grader.course.folder import Course
from grader.course.loading import load
from grader.course.sources import Source
from grader.questions.second_opinion import Rows
from grader.reading.names import Names
from grader.records.data import WHOLE, Floats
from grader.writing import write_new


def _inline_rows(source: Source) -> Rows:
    spec = source.spec
    if spec.cells:
        labels, scores = np.repeat([1.0, 0, 1, 0], spec.cells), {"score": np.repeat([1.0, 1, 0, 0], spec.cells)}
    else:
        labels = np.array(spec.labels, dtype=float)
        scores = {name: np.array(values) for name, values in spec.inline_scores.items()}
    return Rows(None, np.array(spec.splits or [WHOLE] * len(labels)), labels, scores, np.full(len(labels), np.nan))


def table_rows(source: Source, content: bytes) -> Rows:
    """Read the CSV that students get."""
    spec, data = source.spec, source.dataset
    headings = Names(dict.fromkeys(data.header, ()))
    column = {role: headings.find(name) for role, name in spec.columns.model_dump().items()}
    as_text = [name for name in (column["id"], column["split"], column["label"]) if name]
    frame = read_frame(content, as_text)

    def numbers(name: str | None) -> Floats:
        values = pd.to_numeric(frame[name].astype(object), errors="coerce") if name else np.full(len(frame), np.nan)
        return np.asarray(values, dtype=float)

    not_features = {*as_text, column["fold"], *map(headings.find, spec.sealed_columns)}
    return Rows(
        ids=frame[column["id"]].astype(object).to_numpy() if column["id"] else None,
        splits=frame[column["split"]].astype(object).to_numpy() if column["split"] else np.full(len(frame), WHOLE),
        labels=frame[column["label"]].map(dict(zip(data.classes, (0.0, 1.0), strict=True))).to_numpy(dtype=float),
        scores={name: numbers(column["score"] if name == "score" else headings.find(name)) for name in data.scores},
        folds=numbers(column["fold"]),
        features=frame[[name for name in frame if name not in not_features and frame[name].notna().any()]],
    )


@dataclass(frozen=True)
class StudentCopy:
    files: Mapping[str, bytes]
    assignment: Assignment
    """Loaded from those files, and so without keys or sealed labels."""
    rows: Mapping[str, Rows]

    @classmethod
    def of(cls, private: Assignment) -> "StudentCopy":
        files = course_files(private, None)
        with tempfile.TemporaryDirectory() as folder:
            write_new(Path(folder, "release"), files)
            released = load(load_definition(Course(Path(folder, "release")), private.definition.id))
        rows = {
            name: table_rows(source, files[f"fixtures/{name}.csv"]) if source.table else _inline_rows(source)
            for name, source in released.sources.items()
        }
        return cls(files, released, rows)

    def filled_in(self, file: str, data: str, columns: Mapping[str, Floats]) -> bytes:
        """Fill in a template from columns that have a value for each row of the data."""
        template = pd.read_csv(io.BytesIO(self.files[file]), dtype=str, keep_default_na=False)
        by_id = pd.DataFrame({"id": self.rows[data].ids, **columns})
        return str(template[["id"]].merge(by_id, how="left")[list(template)].to_csv(index=False)).encode()
