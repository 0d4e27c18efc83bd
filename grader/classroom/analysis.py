"""What a class's marks say about the class and about the questions."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from grader.classroom.attention import Concern
from grader.classroom.report_summary import ReportSummary
from grader.course.definition import AssignmentDefinition
from grader.records.report import Standing
from grader.records.text import excerpt

_MANY = 5


class QuestionStatistics(NamedTuple):
    id: str
    title: str
    marked: int
    mean: float | None
    """The mean share of the points: low is difficult."""
    discrimination: float | None
    """The correlation of its marks with those of the other questions."""
    mistakes: list[tuple[str, int]]


class Analysis:
    """Counts each submission that could be read once, however many students it belongs to."""

    def __init__(self, definition: AssignmentDefinition) -> None:
        self.definition = definition
        self.totals: list[float] = []
        self._scores: list[tuple[float | None, ...]] = []
        self._mistakes = defaultdict[str, Counter[str]](Counter)
        self._wrong_answers = defaultdict[tuple[str, str], Counter[tuple[str, tuple[str, ...]]]](Counter)
        self.origins = defaultdict[str, Counter[str]](Counter)
        self._standings = defaultdict[str, list[tuple[str, Standing]]](list)

    def add(self, student: str, summary: ReportSummary) -> None:
        if summary.status not in ("graded", "pending") or summary.score is None or not summary.is_read:
            return
        self.totals.append(summary.score)
        self._scores.append(summary.scores)
        for question, code in dict.fromkeys(
            (miss.question, code) for miss in summary.misses for code in miss.diagnoses
        ):
            self._mistakes[question][code] += 1
        for miss in summary.misses:
            self._wrong_answers[miss.question, miss.field][miss.given, miss.diagnoses] += 1
        for question, origin in summary.origins:
            self.origins[question][origin] += 1
        for question, standing in summary.standings:
            self._standings[question].append((student, standing))

    def histogram(self) -> list[tuple[str, int]]:
        counts = np.bincount(
            np.minimum(np.array(self.totals) * 10 / self.definition.max_score + 1e-9, 9).astype(int), minlength=10
        )
        return [
            (f"{10 * tenth}–{10 * tenth + 10}%", count) for tenth, count in reversed(list(enumerate(counts.tolist())))
        ]

    def questions(self) -> list[QuestionStatistics]:
        scores = np.array(self._scores, dtype=float).reshape(-1, len(self.definition.questions))
        totals, rows = np.nansum(scores, axis=1), []
        for own, (name, question) in zip(scores.T, self.definition.questions.items(), strict=True):
            marked, worth = ~np.isnan(own), self.definition.rubric_entries[name].points
            mine, rest = own[marked], (totals - own)[marked]
            varies = len(mine) >= _MANY and mine.std() > 1e-9 and rest.std() > 1e-9
            rows.append(
                QuestionStatistics(
                    name,
                    question.title,
                    len(mine),
                    float(mine.mean()) / worth if len(mine) and worth else None,
                    float(np.corrcoef(mine, rest)[0, 1]) if varies else None,
                    self._mistakes[name].most_common(3),
                )
            )
        return rows

    def leaderboards(self) -> dict[str, list[tuple[str, Standing]]]:
        return {
            question: sorted(
                entries, key=lambda entry: -entry[1].value if entry[1].higher_is_better else entry[1].value
            )
            for question, entries in self._standings.items()
        }

    def concerns(self) -> list[Concern]:
        """Warn where many agree on one wrong answer: the key or the prompt may be at fault."""
        concerns = {}
        for (question, field), answers in self._wrong_answers.items():
            (given, codes), count = answers.most_common(1)[0]
            if count >= _MANY and count >= (0.5 if codes else 0.3) * len(self.totals) and question not in concerns:
                cause = f" It is what {' or '.join(codes)} gives." if codes else ""
                message = (
                    f"{count:,} of {len(self.totals):,} answered {excerpt(given)} for {field} in {question}, which is "
                    f"marked wrong.{cause} Check the prompt and the key."
                )
                concerns[question] = Concern("key", "", message)
        return list(concerns.values())
