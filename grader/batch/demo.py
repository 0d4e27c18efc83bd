"""`grader demo`: a real run on the built-in course's simulated class."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from grader.batch.run import Options, run_batch
from grader.batch.summary import overview
from grader.course.definition import load_definition
from grader.course.folder import BUILT_IN, Course
from grader.course.loading import AssignmentLoader
from grader.engine.grading import grade
from grader.engine.views import view
from grader.reading.files import submission_at
from grader.records.text import points
from grader.render.terminal import Line, feedback

ASSIGNMENT, SHOWN = "cancer-screen", "tuned-on-test"


def demo_lines() -> Iterator[Line]:
    definition = load_definition(Course.find(BUILT_IN), ASSIGNMENT)
    examples = definition.course.place / "fixtures" / "examples" / ASSIGNMENT
    with tempfile.TemporaryDirectory() as out:
        run = run_batch(definition, [examples], Path(out), Options(pages=False))
    yield from (
        Line("A simulated class. Each student is named for what they did.", "dim"),
        Line(),
        *overview(run),
        Line(),
    )
    for row in run.class_results.rows:
        yield Line(f"{row.person.ids[0]:<24}{points(row.score or 0):>6}  {row.status}", indent=2)
    yield from (Line(), Line(f"What {SHOWN} reads once grades are out:", "dim"), Line())
    yield from feedback(view(grade(AssignmentLoader(definition), submission_at([examples / SHOWN], SHOWN)), "student"))
    yield Line(f"To try it yourself, run: grader start {ASSIGNMENT}", "dim")
