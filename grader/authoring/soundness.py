"""Finds questions that cannot tell a right answer from a wrong one, and secrets that are not secret."""

from collections.abc import Iterator

from grader.authoring.inspection import Remark
from grader.course.assignment import Assignment
from grader.course.definition import AssignmentDefinition, load_definition
from grader.course.folder import BUILT_IN, Course
from grader.records.errors import UsageError
from grader.records.report import Report
from grader.records.text import listed


def _free_answers(assignment: Assignment) -> Iterator[Remark]:
    advice = 'Set candidates = "scores" and digits = 3, or use other data.'
    for data in assignment.data.values():
        for name, question in assignment.definition.questions.items():
            first_by_split: dict[str | None, float] = {}
            for split, value in question.free_answers(data):
                first_by_split.setdefault(split, value)
            for split, value in first_by_split.items():
                cause = f"A threshold tuned on {split}, {value:.6g}," if split else f"The blind guess {value:g}"
                yield Remark(split is None, f'question "{name}"', f"{cause} earns the marks. {advice}")


def _keyed_contents(definition: AssignmentDefinition) -> dict[str, object]:
    contents = {name: q.keyed_content(definition.rubric_entries[name]) for name, q in definition.questions.items()}
    return {name: content for name, content in contents.items() if content is not None}


def _inherited(definition: AssignmentDefinition) -> Iterator[Remark]:
    try:
        public = Course.find(BUILT_IN)
    except UsageError:
        return
    # After a plain install, the checkout is a second copy of the built-in course, and inherits nothing from it.
    is_checkout = (definition.course.place / "grader" / "__init__.py").is_file()
    if definition.course.is_built_in or (is_checkout and definition.id in public.ids()):
        return
    definitions = [load_definition(public, name) for name in public.ids()]
    if definition.rubric.secret and any(definition.rubric.secret == other.rubric.secret for other in definitions):
        yield Remark(
            True,
            "rubric",
            "The secret is the built-in course's, which is public. `grader new --from` draws a fresh one.",
        )
    known = [content for other in definitions for content in _keyed_contents(other).values()]
    if copied := [name for name, content in _keyed_contents(definition).items() if content in known]:
        yield Remark(
            False,
            "rubric",
            f"The keys of {listed(copied)} are the built-in course's, which is public. "
            "Rewrite those questions if they carry real marks.",
        )


def inspect_questions(assignment: Assignment, solved: Report) -> Iterator[Remark]:
    yield from _free_answers(assignment)
    for result in solved.questions:
        question, expected = assignment.definition.questions[result.id], {f.name: f.expected for f in result.fields}
        for message in question.blind_spots(assignment.contexts[result.id], expected):
            yield Remark(False, f'question "{result.id}"', message)
    yield from _inherited(assignment.definition)
