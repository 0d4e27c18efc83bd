"""Decides where each data set comes from: the author's own, or a fresh draw for a variant or a copy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from grader.course.complaints import blaming
from grader.course.datasets import inline_dataset, table_dataset
from grader.course.folder import Course
from grader.course.rubric import Rubric
from grader.course.spec import DataSpec
from grader.generators.counts import vary
from grader.generators.draws import Draws
from grader.model.data import FOR_CHOOSING, Dataset
from grader.model.errors import CourseError
from grader.questions.base import DataQuestion, Question, Work
from grader.questions.marking import Marking

if TYPE_CHECKING:
    from grader.reading.table import Table

REDRAWS = 60


@dataclass(frozen=True)
class Source:
    spec: DataSpec
    dataset: Dataset
    table: "Table | None" = None


def free_answers(data: Dataset, questions: Mapping[str, Question]) -> Iterator[tuple[str, str | None, float]]:
    """Yield each question, held-out split (or `None` for a blind guess) and threshold that earns unearned marks."""
    from grader.questions.threshold import ThresholdQuestion
    from grader.replay.overlap import guesses_that_pass, held_out_answers_that_pass

    work = Work({})
    for question in questions.values():
        if not isinstance(question, ThresholdQuestion) or question.data != data.name:
            continue
        on, has_scores = question.split(data), (question.score or "score") in data.scores
        if not has_scores or not (own := work.sweep(data, on, question.score)):
            continue
        for rule in question.by_name.values():
            yield from ((question.id, None, guess) for guess in guesses_that_pass(rule, question.fairness, own))
            for split in data.labels:
                if split not in (on, *FOR_CHOOSING, *data.sealed) and (
                    other := work.sweep(data, split, question.score)
                ):
                    yield from (
                        (question.id, split, x) for x in held_out_answers_that_pass(rule, question.fairness, own, other)
                    )


@dataclass(frozen=True)
class Sources:
    course: Course
    assignment: str
    rubric: Rubric
    questions: Mapping[str, Question]
    markings: Mapping[str, Marking]

    def _from_table(self, name: str, spec: DataSpec, table: "Table") -> Source:
        mine = [
            question
            for question in self.questions.values()
            if isinstance(question, DataQuestion) and question.data == name
        ]
        public = sorted({score for question in mine if (score := getattr(question, "score", None))})
        models = [
            model
            for question in mine
            for model in (self.markings[question.id].baseline, self.markings[question.id].reference)
        ]
        private = sorted({model for model in models if isinstance(model, str)})
        with blaming(", ".join(f"fixtures/{file}" for file in spec.fixtures)):
            dataset = table_dataset(name, spec, table, public=public, private=private, released=self.rubric.released)
        return Source(spec, dataset, table)

    def get(self, name: str, spec: DataSpec, draws: Draws | None) -> Source:
        """Give the author's data or, with `draws`, a fresh version of it."""
        draws = None if spec.fixed else draws
        if not spec.is_table:
            if draws and (cells := spec.cells):
                spec = spec.with_cells(vary(cells, draws))
            with blaming(f'assignments/{self.assignment}.toml: data "{name}"'):
                return Source(spec, inline_dataset(name, spec))
        from grader.course import tables

        if draws is None:
            return self._from_table(name, spec, tables.stored_table(self.course, spec))
        generator = self.rubric.generate.get(name)
        for attempt in range(REDRAWS):
            branch = draws.branch(name, attempt)
            table = (
                tables.from_columns(generator.draw(branch), spec)
                if generator
                else tables.sample(tables.stored_table(self.course, spec), branch)
            )
            source = self._from_table(name, spec, table)
            if (flaw := next(free_answers(source.dataset, self.questions), None)) is None:
                return source
        raise CourseError(
            f'assignments/{self.assignment}.toml: question "{flaw and flaw[0]}": '
            f"in {REDRAWS} draws of the data, a guess or a "
            'threshold tuned on test always earned the marks. Set candidates = "scores" and digits = 3.'
        )
