"""`grader verify`: grades a flawless solution and several empty ones before any student is graded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grader.authoring import stand_ins
from grader.authoring.inspection import Remark, inspect_data
from grader.authoring.reference import Trainer
from grader.authoring.solution import Solver
from grader.authoring.soundness import inspect_questions
from grader.authoring.student_copy import StudentCopy
from grader.course.assignment import Assignment
from grader.course.definition import AssignmentDefinition
from grader.course.loading import AssignmentLoader
from grader.engine.grading import mark
from grader.questions.base import Question, QuestionContext
from grader.records.data import MAIN, REFERENCE, Dataset, Floats
from grader.records.errors import CourseError, UnsoundError
from grader.records.report import FieldResult, Report
from grader.records.submission import ANSWERS, File, Submission
from grader.records.text import points
from grader.render.terminal import Line, plain
from grader.tasks.binary.mistakes.catalogue import NO_MODEL
from grader.tasks.registry import TASKS

SAMPLE_STUDENTS = ("sample-1", "sample-2")


@dataclass
class Verification:
    definition: AssignmentDefinition
    in_stages: bool = False
    remarks: list[Remark] = field(default_factory=list)
    earnings: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def is_sound(self) -> bool:
        return not any(remark.is_fault for remark in self.remarks)

    def lines(self) -> Iterator[Line]:
        definition = self.definition
        automatic = sum(
            definition.rubric_entries[name].points
            for name, question in definition.questions.items()
            if not question.is_marked_by_person and not definition.rubric_entries[name].bonus
        )
        yield Line(
            f"{definition.id}: {'sound' if self.is_sound else 'NOT sound'}",
            "bold green" if self.is_sound else "bold red",
        )
        yield from (
            Line(who, indent=2, right=f"{points(score)} / {points(automatic)}") for who, score in self.earnings.items()
        )
        yield from map(Line, self.notes)
        yield from remark_lines(self.remarks)


def remark_lines(remarks: list[Remark]) -> Iterator[Line]:
    for remark in sorted(dict.fromkeys(remarks), key=lambda remark: not remark.is_fault):
        yield Line(
            f"{'Fault' if remark.is_fault else 'Warning'}: {remark.where}: {remark.message}",
            "red" if remark.is_fault else "yellow",
        )


class _Trial:
    """Hands in one assignment's solution with one kind of predictions after another."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment, self.copy, self.trainers = assignment, StudentCopy.of(assignment), dict[str, Trainer]()
        for name in {wanted.data.name for wanted in assignment.prediction_files}:
            data, table = assignment.data[name], self.copy.rows[name]
            first = next(split for split in data.labels if split not in data.sealed)
            labels = np.nan_to_num(table.labels)
            self.trainers[name] = Trainer.of(table.features, table.of(first), labels, data.task, len(data.classes))
        self.own_files: dict[str, dict[str, Floats]] = {}
        self.prescribed: dict[str, dict[str, Floats]] = {name: {} for name in self.trainers}
        for name, question in assignment.definition.questions.items():
            if (data_name := question.data_name) in self.trainers:
                self._fill(question, assignment.contexts[name], assignment.data[data_name])
        self.predicted = [data for data in assignment.data.values() if data.predictions]

    def _fill(self, question: Question, context: QuestionContext[Any], data: Dataset) -> None:
        wanted = question.predictions_file(context)
        if wanted and wanted.file in self.own_files:
            return
        columns = question.fill_columns(context, self.copy.rows[data.name], self.trainers[data.name].predict)
        if secret := question.prescribed_column(context.rubric_entry):
            columns = {secret[0] or MAIN: stand_ins.as_output(data, data.scores[secret[1]])}
        if wanted:
            self.own_files[wanted.file] = columns
        else:
            self.prescribed[data.name] |= columns

    def solver(self, scores: Callable[[Dataset], Floats], *, as_prescribed: bool = False) -> Solver:
        predictions = {}
        for data in self.predicted:
            predictions[data.name] = dict.fromkeys(data.models or [MAIN], stand_ins.as_output(data, scores(data)))
            predictions[data.name] |= self.prescribed[data.name] if as_prescribed else {}
        return Solver(self.copy, self.assignment.definition.rubric_entries, predictions, self.own_files)

    def solved(self, scores: Callable[[Dataset], Floats], *, as_prescribed: bool = False) -> Report:
        return mark(self.assignment, self.solver(scores, as_prescribed=as_prescribed).submission())

    @property
    def stock_models(self) -> list[str]:
        """Those of the first data set that students predict. Data of another task gets its linear model instead."""
        return self.trainers[self.predicted[0].name].models[1:]

    def stock(self, model: str) -> Report:
        def predicted(data: Dataset) -> Floats:
            trainer = self.trainers[data.name]
            return trainer.predict(model if model in trainer.models else "linear")

        return self.solved(predicted, as_prescribed=True)

    @property
    def leaves_a_choice(self) -> bool:
        """Whether students hand in any model that no question prescribes."""
        return any(set(data.models or [MAIN]) - set(self.prescribed[data.name]) for data in self.predicted)

    def own_reference(self, data: Dataset) -> Floats:
        table, linear = self.assignment.sources[data.name].table, self.trainers[data.name].predict("linear")
        found = TASKS[data.task].read_given_scores(table, REFERENCE, data.classes) if table else None
        if found is None or (found.values.ndim < linear.ndim and data.output != "label"):
            return linear
        return np.where(np.isnan(found.values), linear if linear.ndim == found.values.ndim else 0, found.values)

    def model_comparisons(self) -> Iterator[str]:
        for name, question in self.assignment.definition.questions.items():
            context = self.assignment.contexts[name]
            if question.prescribed_column(context.rubric_entry):
                trainer = self.trainers[str(question.data_name)]
                models = {model: trainer.predict(model) for model in (*trainer.models[:3], *trainer.near_models)}
                yield f'Question "{name}": {question.compare_models(context, models)}'

    def unworked(self) -> Iterator[tuple[str, Report]]:
        blanks = tuple(File.of(name, content) for name, content in self.copy.files.items())
        yield "the untouched template", mark(self.assignment, Submission(blanks))
        if self.predicted:
            reports = [self._constant(which) for which in (0, 1)]
            yield "constant predictions alone", max(reports, key=lambda report: report.score or 0)

    def _constant(self, which: int) -> Report:
        return mark(self.assignment, self.solver(lambda data: stand_ins.constants(data)[which]).submission({}))


def _why_short(question: Question, part: FieldResult, solved: Report) -> str:
    if part.status == "missing" and part.secret == "sealed":
        return "Students cannot compute this, since what it needs is sealed. Ask about another split."
    if part.status == "missing":
        return f"{part.name} cannot be worked out from the files that students get, as pandas reads them."
    if NO_MODEL in part.diagnoses:
        return "No stock model beats a constant here. Students lose this question unless one of your candidates does."
    if part.status == "blocked":
        faults = " ".join(finding.message for finding in solved.findings if finding.hint)
        return f"The template was filled in with pandas, and could not be marked. {faults or part.message}"
    return question.explain_shortfall(part)


def _shortfalls(assignment: Assignment, solved: Report) -> Iterator[Remark]:
    for question, result in zip(assignment.definition.questions.values(), solved.questions, strict=True):
        for part in () if question.is_marked_by_person else result.fields:
            if part.status != "correct":
                # On weak data the stock model may not beat a constant, though the author's candidates do.
                is_fault = part.max_score > 0 and NO_MODEL not in part.diagnoses
                yield Remark(is_fault, f'question "{result.id}"', _why_short(question, part, solved))


def _past_a_limit(solved: Report) -> Iterator[Remark]:
    """Find right answers that are too long to be read. A model with few distinct scores would hide that."""
    faults = [finding.message for finding in solved.findings if finding.code == "too-large" and finding.file == ANSWERS]
    fields = (field for result in solved.questions for field in result.fields if field.max_score)
    faults += [field.message for field in fields if field.status == "unreadable" and field.message]
    for fault in faults[:1]:
        advice = "Students must shorten a curve of so many rows. To spare them that, set `thresholds` or `at`."
        yield Remark(False, "assignment", f"Right answers from a linear model could not be read. {fault} {advice}")


def _verify_one(assignment: Assignment, verification: Verification, *, in_full: bool) -> None:
    try:
        trial = _Trial(assignment)
    except CourseError as error:
        verification.remarks.append(Remark(True, "release", f"The students' copy would not open. {error}"))
        return
    reports = {"a flawless solution": trial.stock("linear")}
    verification.remarks += _past_a_limit(reports["a flawless solution"])
    if trial.leaves_a_choice and (in_full or any(_shortfalls(assignment, reports["a flawless solution"]))):
        reports = {f"right answers from a {model}": trial.stock(model) for model in trial.stock_models}
        # Where the fixture has no features every stock model is constant, and only noise gives scores to work from.
        others = (trial.solved(scores, as_prescribed=True) for scores in (trial.own_reference, stand_ins.noise))
        best = max([*reports.values(), *others], key=lambda report: report.score or 0)
        reports = {"a flawless solution": best, **reports}
    solved = reports["a flawless solution"]
    verification.remarks += _shortfalls(assignment, solved)
    verification.remarks += inspect_questions(assignment, solved, in_stages=verification.in_stages)
    if trial.predicted and in_full:
        reports["right answers from random scores"] = trial.solved(stand_ins.noise)
        reports["right answers from copied labels"] = trial.solved(stand_ins.copied_labels)
        verification.notes += trial.model_comparisons()
        may_mark_a_model = not all(data.own_split for data in trial.predicted)
        if may_mark_a_model and (reports["right answers from random scores"].score or 0) >= (solved.score or 0):
            verification.remarks.append(
                Remark(False, "assignment", "Random scores can earn every mark. Add a model question.")
            )
    for who, report in trial.unworked():
        reports[who] = report
        if report.score:
            verification.remarks.append(Remark(True, "assignment", f"{points(report.score)} points go to {who}."))
    for name, source in assignment.sources.items():
        held_back = assignment.splits_to_reveal[name] if verification.in_stages else ()
        features = trial.copy.rows[name].features if name in trial.trainers or held_back else None
        verification.remarks += inspect_data(source, features, held_back)
    verification.earnings = verification.earnings or {who: report.score or 0 for who, report in reports.items()}


def verify(definition: AssignmentDefinition, *, in_full: bool = True, in_stages: bool = False) -> Verification:
    """Check an assignment, or a sample of its variants. Only `in_full` shows what other models would earn."""
    definition.require_private()
    verification = Verification(definition, in_stages)
    if definition.rubric.late:
        verification.remarks += [Remark(True, "late", message) for message in definition.rubric.late.contradictions()]
    loader = AssignmentLoader(definition)
    for number, student in enumerate(SAMPLE_STUDENTS if definition.spec.variants else (None,)):
        _verify_one(loader.load(student), verification, in_full=in_full and not number)
    return verification


def require_sound(definition: AssignmentDefinition, *, in_stages: bool = False) -> list[Remark]:
    """Give the warnings, or raise if there is a fault."""
    verification = verify(definition, in_full=False, in_stages=in_stages)
    if not verification.is_sound:
        remarks = plain(remark_lines(verification.remarks)).rstrip()
        raise UnsoundError(f"{definition.id} is not sound, so nothing was written.\n{remarks}")
    return verification.remarks
