"""Loads an assignment, for everyone or for one student's variant."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from grader.course.complaints import blaming, validated
from grader.course.folder import Course
from grader.course.rubric import Rubric, entries_by_id
from grader.course.sources import Source, Sources
from grader.course.spec import AssignmentSpec
from grader.generators.draws import Draws
from grader.model.data import Dataset
from grader.model.errors import CourseError, UsageError
from grader.model.text import fold, listed, suggestion
from grader.questions import KINDS, question_class
from grader.questions.base import Question, Setting
from grader.questions.marking import Marking
from grader.questions.metric_names import own_name
from grader.reading.answers import Form
from grader.reading.files import base_name
from grader.reading.names import name_key
from grader.reading.submission import ANSWERS

if TYPE_CHECKING:
    from grader.reading.predictions import Request

_FOR_EVERY_KIND = {"points", "bonus", "weights", "explanation"}


@dataclass(frozen=True, eq=False)
class Plan:
    """An assignment and its rubric, without the data. All of a class's variants share it."""

    course: Course
    id: str
    spec: AssignmentSpec
    rubric: Rubric
    questions: Mapping[str, Question]
    markings: Mapping[str, Marking]

    @cached_property
    def max_score(self) -> float:
        return round(sum(marking.points for marking in self.markings.values() if not marking.bonus), 6)

    def draws(self, student: str | None) -> Draws:
        return Draws(self.rubric.secret, self.id, None if student is None else fold(student))

    def variant(self, student: str | None) -> str | None:
        """Give the code that names a student's variant. It reveals neither the secret nor the student."""
        return self.draws(student).bytes("variant", 5).hex() if self.spec.variants else self.rubric.variant

    def require_clear_deadlines(self) -> None:
        if self.rubric.late and (contradictions := self.rubric.late.contradictions()):
            raise CourseError(f"rubrics/{self.id}.toml: late: {contradictions[0]}")

    def require_private(self) -> None:
        if self.rubric.released:
            raise UsageError(
                f'"{self.course.name}" is a released course, which lacks the keys and sealed labels. '
                "Staff commands need the private course; students can use `grader check`."
            )


@dataclass(frozen=True, eq=False)
class Assignment:
    """All that marking needs. In a released course, keys and sealed labels are absent."""

    plan: Plan
    sources: Mapping[str, Source]
    variant: str | None

    @cached_property
    def data(self) -> dict[str, Dataset]:
        return {name: source.dataset for name, source in self.sources.items()}

    @cached_property
    def settings(self) -> dict[str, Setting]:
        plan = self.plan
        return {
            name: Setting(
                marking, marking.tolerance or plan.rubric.tolerance, self.data, plan.questions, plan.rubric.released
            )
            for name, marking in plan.markings.items()
        }

    @cached_property
    def form(self) -> Form:
        questions = self.plan.questions
        return Form(
            {name: question.blanks(self.settings[name]) for name, question in questions.items()},
            {name: question.title for name, question in questions.items()},
        )

    @cached_property
    def field_points(self) -> dict[str, dict[str, float]]:
        shares = {}
        for name, question in self.plan.questions.items():
            marking = self.plan.markings[name]
            weights = question.weights(self.settings[name]) | marking.weights
            shares[name] = {field: marking.points * weight / sum(weights.values()) for field, weight in weights.items()}
        return shares

    @cached_property
    def requests(self) -> list["Request"]:
        found = [_main_request(data) for data in self.data.values() if data.predictions]
        return found + [
            request for name, q in self.plan.questions.items() if (request := q.request(self.settings[name]))
        ]

    @property
    def wanted_files(self) -> list[str]:
        """The names of the files that students hand in."""
        return [ANSWERS] * bool(self.form.blanks) + [request.file for request in self.requests]

    @cached_property
    def supplied(self) -> set[str]:
        """The names of the data files that students get, and may hand back."""
        names = {name for data, source in self.sources.items() for name in (f"{data}.csv", *source.spec.fixtures)}
        return set(map(base_name, names))

    @cached_property
    def digest(self) -> str:
        """Hash the questions and the open data, which a release shares with its private course."""
        digest = hashlib.sha256()
        for question in self.plan.questions.values():
            digest.update(question.model_dump_json().encode())
        for name, data in self.data.items():
            digest.update(
                repr(
                    (name, data.counts and tuple(data.counts), data.output, list(data.splits), sorted(data.sealed))
                ).encode()
            )
            public = {getattr(question, "score", None) or "score" for question in self.plan.questions.values()}
            arrays: list[np.ndarray] = [rows.astype("<i8", copy=False) for rows in data.splits.values()]
            arrays += [labels for split, labels in data.labels.items() if split not in data.sealed]
            arrays += [data.scores[score] for score in sorted(public.intersection(data.scores))]
            for array in arrays:
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def _main_request(data: Dataset) -> "Request":
    from grader.reading.predictions import Request

    return Request(str(data.predictions), data, data.rows_to_predict)


def _questions(spec: AssignmentSpec, file: str) -> dict[str, Question]:
    questions: dict[str, Question] = {}
    for number, table in enumerate(spec.question, 1):
        where, kind = f'{file}: question "{table.get("id", number)}"', str(table.get("kind", ""))
        if kind not in KINDS:
            raise CourseError(f'{where}: kind is "{kind}". {suggestion(kind, list(KINDS))}')
        question = validated(question_class(kind), table, where)
        if fold(question.id) in ("answers", "student", "variant", "own", *map(fold, questions)):
            raise CourseError(f"{where}: this id is taken.")
        questions[question.id] = question
    return questions


def _markings(rubric: Rubric, questions: Mapping[str, Question], file: str) -> dict[str, Marking]:
    entries = entries_by_id(rubric.question, questions)
    for name in entries:
        if name not in questions:
            raise CourseError(f'{file}: the assignment has no question "{name}". {suggestion(name, list(questions))}')
    markings = {}
    for name, question in questions.items():
        where = f'{file}: question "{name}"'
        marking = markings[name] = validated(Marking, entries.get(name, {}), where)
        if "ask" in question.model_fields_set:
            weights = {own_name(field): weight for field, weight in marking.weights.items()}
            markings[name] = marking.model_copy(update={"weights": weights})
        if unused := marking.model_fields_set - _FOR_EVERY_KIND - question.rubric_keys:
            raise CourseError(f"{where}: a {question.kind} question takes no {listed(sorted(unused), 'or')}.")
    if not any(marking.points for marking in markings.values() if not marking.bonus):
        raise CourseError(f"{file}: no question carries any points, other than as a bonus.")
    return markings


def load_plan(course: Course, name: str) -> Plan:
    if ("plan", name) not in course.cache:
        course.require(name)
        public, private = f"assignments/{name}.toml", f"rubrics/{name}.toml"
        spec = validated(AssignmentSpec, course.toml(public), public)
        questions = _questions(spec, public)
        rubric = validated(Rubric, course.toml(private), private)
        if (spec.variants or rubric.generate) and not rubric.secret:
            raise CourseError(
                f"{private}: variants and generated data need a secret: "
                'put secret = "<32 random characters>" on the first line.'
            )
        for data in rubric.generate:
            if data not in spec.data or not spec.data[data].file:
                raise CourseError(f'{private}: generate.{data}: the assignment has no data "{data}" with a file.')
        course.cache["plan", name] = Plan(course, name, spec, rubric, questions, _markings(rubric, questions, private))
    plan: Plan = course.cache["plan", name]
    return plan


def _cross_check(assignment: Assignment) -> None:
    plan = assignment.plan
    for name, question in plan.questions.items():
        setting = assignment.settings[name]
        with blaming(f'assignments/{plan.id}.toml: question "{name}"'):
            question.check(setting)
        with blaming(f'rubrics/{plan.id}.toml: question "{name}"'):
            weights = question.weights(setting)
            for field in setting.marking.weights:
                if field not in weights:
                    raise ValueError(f'weights has "{field}", which is not a field. {suggestion(field, list(weights))}')
            if not any((weights | setting.marking.weights).values()):
                raise ValueError("every weight is 0")
            if not plan.rubric.released:
                question.check_marking(setting.marking, setting)
    files = [request.file for request in assignment.requests]
    if len(set(map(name_key, files))) < len(files):
        raise CourseError(f"assignments/{plan.id}.toml: each predictions file needs a name of its own.")


def assemble(plan: Plan, draws: Draws | None, variant: str | None = None) -> Assignment:
    """Join a plan with its stored data or, given `draws`, with fresh data."""
    sources = Sources(plan.course, plan.id, plan.rubric, plan.questions, plan.markings)
    assignment = Assignment(
        plan, {name: sources.get(name, spec, draws) for name, spec in plan.spec.data.items()}, variant
    )
    _cross_check(assignment)
    return assignment


def load(course: Course, name: str, student: str | None = None) -> Assignment:
    """Load an assignment. The course keeps the latest variant of each, so a class's memory does not grow."""
    plan = load_plan(course, name)
    if plan.spec.variants and not student:
        raise UsageError(f'"{name}" gives each student their own data. Say whose with --student.')
    variant = plan.variant(student)
    assignment: Assignment | None = course.cache.get(("assignment", name))
    if assignment is None or assignment.variant != variant:
        assignment = course.cache["assignment", name] = assemble(
            plan, plan.draws(student) if plan.spec.variants else None, variant
        )
    return assignment
