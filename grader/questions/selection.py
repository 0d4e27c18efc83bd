"""`selection`: a comparison of candidate models, recomputed from their out-of-fold predictions on training rows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from grader.metrics.definitions import LOSSES, METRICS
from grader.metrics.sweep import Sweep
from grader.mistakes.catalogue import CATALOGUE
from grader.mistakes.mistake import Slip
from grader.model.data import Dataset, Floats
from grader.model.text import listed, show, squash
from grader.questions.base import DataQuestion, Given, Outcome, Setting, Verdict, Work, unmarkable
from grader.questions.telling import tell, unexplained
from grader.reading import values
from grader.reading.answers import Blank

if TYPE_CHECKING:
    from grader.reading.predictions import Request

Criterion = Literal["roc_auc", "average_precision", "brier", "log_loss"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][\w.\-]*$")]


class SelectionQuestion(DataQuestion):
    kind: Literal["selection"]
    candidates: tuple[Name, ...] = Field(min_length=2)
    criterion: Criterion | Annotated[tuple[Criterion, ...], Field(min_length=1)] = Field(
        description="One metric, or several of which the student declares one."
    )
    predictions: str = Field(default="folds.csv", pattern=r"^\w[\w.\-]*\.csv$")
    time_ordered: bool = Field(default=False, description="Each fold is predicted from earlier ones, so not the first.")

    rubric_keys = frozenset({"tolerance", "mistakes"})

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return (self.criterion,) if isinstance(self.criterion, str) else self.criterion

    def folds(self, data: Dataset) -> dict[int, np.ndarray]:
        """Give the folds that are scored, as places within the training rows."""
        if ("folds", self.time_ordered) not in data.cache and data.folds is not None:
            of_row = data.folds[data.splits["train"]]
            numbers = sorted(set(of_row[np.isfinite(of_row)].tolist()))[self.time_ordered :]
            data.cache["folds", self.time_ordered] = {
                int(number): (of_row == number).nonzero()[0] for number in numbers
            }
        folds: dict[int, np.ndarray] = data.cache.get(("folds", self.time_ordered), {})
        return folds

    def check(self, setting: Setting) -> None:
        super().check(setting)
        data = self.dataset(setting)
        if "train" not in data.labels or len(self.folds(data)) < 2:
            raise ValueError('the data needs training rows with a column "fold" that gives two or more folds to score')
        if data.output != "probability":
            raise ValueError(f'this needs probabilities, and the data\'s output is "{data.output}"')
        if len({squash(name) for name in (*self.candidates, "id")}) <= len(self.candidates):
            raise ValueError("each candidate needs a name of its own")
        for number, rows in self.folds(data).items():
            if len(set(data.labels["train"][rows].tolist())) < 2:
                raise ValueError(f"fold {number} holds only one class")

    def blanks(self, setting: Setting) -> dict[str, Blank]:
        blanks = {}
        if len(self.criteria) > 1:
            blanks["criterion"] = Blank(values.Options({name: METRICS[name].label for name in self.criteria}).one)
        for name in self.candidates:
            blanks[f"{name}_mean"] = Blank(values.number)
            blanks[f"{name}_spread"] = Blank(values.number, (f"{name}_std", f"{name}_sd"))
        return {**blanks, "winner": Blank(values.Options({name: name for name in self.candidates}).one, ("best",))}

    def weights(self, setting: Setting) -> dict[str, float]:
        return {name: float(name != "criterion") for name in self.blanks(setting)}

    def request(self, setting: Setting) -> "Request":
        from grader.reading.predictions import Request

        data = self.dataset(setting)
        rows = data.splits["train"][np.sort(np.concatenate(list(self.folds(data).values())))]
        return Request(self.predictions, data, rows, self.candidates)

    def instructions(self, setting: Setting) -> list[str]:
        fitted_on = "the earlier folds only" if self.time_ordered else "the other folds"
        measure = f"`{self.criteria[0]}`"
        if len(self.criteria) > 1:
            measure = f"the `criterion` that you declare ({listed((f'`{name}`' for name in self.criteria), 'or')})"
        return [
            f"The column `fold` divides the training rows of `{self.data}`. Predict each of the folds "
            f"{listed(map(str, self.folds(self.dataset(setting))))} from {fitted_on}, and save the probabilities in "
            f"`{self.predictions}`, with the columns {listed(f'`{name}`' for name in ('id', *self.candidates))}.",
            f"Score each fold by {measure}. For each candidate give the mean and the standard deviation over the "
            "folds (either `ddof`), and name as `winner` the one with the best mean.",
        ]

    def mark(self, given: Given, setting: Setting, work: Work) -> Outcome:
        data, columns = self.dataset(setting), work.predictions.get(self.predictions)
        declared = {"criterion": Verdict("correct")} if len(self.criteria) > 1 else {}
        fields = [name for name in self.blanks(setting) if name not in declared]
        if columns is None:
            return Outcome(declared | {name: unmarkable(self.predictions, sealed=False) for name in fields})
        labels, train = data.labels["train"], data.splits["train"]
        sweeps = {
            name: [Sweep(labels[rows], columns[name][train[rows]]) for rows in self.folds(data).values()]
            for name in self.candidates
        }
        if all(len(sweep.values) <= 2 for folds in sweeps.values() for sweep in folds):
            message = (
                f"No column of {self.predictions} holds a fitted model's probabilities. Use predict_proba(X)[:, 1]."
            )
            return Outcome(declared | {name: Verdict("blocked", message=message) for name in fields})
        criteria = [given["criterion"]] if "criterion" in given else self.criteria
        attempts = [self._judge(given, criterion, sweeps, setting) for criterion in criteria]
        return Outcome(declared | max(attempts, key=lambda v: sum(x.status == "correct" for x in v.values())))

    def _judge(
        self, given: Given, criterion: str, sweeps: Mapping[str, list[Sweep]], setting: Setting
    ) -> dict[str, Verdict]:
        agrees, label = setting.tolerance.agrees, METRICS[criterion].label
        verdicts, means, wrong = {}, {}, {}
        for name, folds in sweeps.items():
            scores: Floats = np.array([getattr(sweep, criterion) for sweep in folds])
            means[name] = float(scores.mean())
            for field, rights, what in (
                (f"{name}_mean", [means[name]], "mean"),
                (f"{name}_spread", [float(scores.std()), float(scores.std(ddof=1))], "standard deviation"),
            ):
                if field in given and any(agrees(given[field], right) for right in rights):
                    verdicts[field] = Verdict("correct", rights[0])
                    continue
                hint = unexplained(f"the {what} of the folds' {label}")
                verdicts[field] = Verdict("incorrect", rights[0], hint, f"The folds give {show(scores.tolist())}.")
                if field in given:
                    wrong[field] = rights[0]
        if wrong:
            words = self.dataset(setting).words
            tell(verdicts, Slip(given, wrong), setting.tolerance, words)
            for name, folds in sweeps.items():
                if f"{name}_mean" in wrong and agrees(given[f"{name}_mean"], getattr(Sweep.pooled(*folds), criterion)):
                    verdict = verdicts[f"{name}_mean"]
                    verdict.message, verdict.diagnoses = CATALOGUE["pooled-folds"].worded(words), ("pooled-folds",)
        return {**verdicts, "winner": self._judge_winner(given, means, criterion)}

    def _judge_winner(self, given: Given, means: Mapping[str, float], criterion: str) -> Verdict:
        def best(values: Mapping[str, float]) -> list[str]:
            top = min(values.values()) if criterion in LOSSES else max(values.values())
            return [name for name, value in values.items() if abs(value - top) <= 1e-9]

        winners, own = best(means), {name: given.get(f"{name}_mean") for name in means}
        if given.get("winner") in winners:
            return Verdict("correct", given["winner"])
        if None not in own.values() and given.get("winner") in best(own) != list(own):  # type: ignore[arg-type]
            return Verdict("carried", winners[0], "Follows from your means.")
        direction = "lowest" if criterion in LOSSES else "highest"
        return Verdict("incorrect", winners[0], f"The winner has the {direction} mean {METRICS[criterion].label}.")
