"""Looks at a submission as a whole. Nothing found here changes a mark."""

import hashlib
import math

import numpy as np

from grader.course.assignment import Assignment
from grader.questions.scores import StudentScores
from grader.records.data import FOR_CHOOSING, Dataset
from grader.records.report import Finding, Flag
from grader.records.text import show_chance
from grader.tasks.binary.replay.held_out import FALSE_ALARM_BOUND, label_knowledge


def _reversed(data: Dataset, student_scores: StudentScores) -> list[Finding]:
    split = next((split for split in data.labels if split != "train" and split not in data.sealed), None)
    sweep = student_scores.sweep(data, split) if split else None
    if sweep is None or sweep.roc_auc is None:
        return []
    luck = math.sqrt((sweep.rows + 1) / (12 * sweep.positives * sweep.negatives))
    if sweep.roc_auc > min(0.4, 0.5 - 3 * luck):
        return []
    message = f"These scores rank {data.words.negative} above {data.words.positive}. They were graded as given."
    hint = "Check which column of predict_proba belongs to the positive class: see model.classes_."
    if sweep.values[0] >= 0.5:
        hint = "None is below 0.5, so they may be the probability of whichever class was chosen, as PyCaret gives."
    return [Finding(code="reversed-scores", message=message, hint=hint, file=data.predictions)]


def _fitted_on_held_out(data: Dataset, student_scores: StudentScores) -> list[Flag]:
    scores = student_scores.scores(data)
    if data.truth is None or scores is None or data.output == "score":
        return []
    # Calibrating on validation is taught, and looks the same there.
    splits, flags = [split for split in data.labels if split not in FOR_CHOOSING], []
    for split in splits:
        is_predicted = ~np.isnan(scores[data.splits[split]])
        if not is_predicted.any():
            continue
        rows = data.splits[split][is_predicted]
        z, bound = label_knowledge(scores[rows], data.labels[split][is_predicted], data.truth[rows])
        if bound * len(splits) <= FALSE_ALARM_BOUND:
            message = (
                f"The predictions on {split} follow the noise in its labels (z = {z:.1f}; "
                "without those labels, its chance is no more than "
                f"{show_chance(bound * len(splits))}). "
                "Fitting on these rows does that, and so does a column that records the outcome."
            )
            flags.append(Flag(code="fitted-on-held-out", message=message))
    return flags


def screen(
    assignment: Assignment, student_scores: StudentScores, claimed_variant: str | None
) -> tuple[list[Finding], list[Flag]]:
    findings, flags = [], []
    for data in assignment.data.values():
        if data.predictions:
            findings += _reversed(data, student_scores)
            flags += _fitted_on_held_out(data, student_scores)
    if assignment.variant and claimed_variant and claimed_variant != assignment.variant:
        message = "These answers were started from another variant's files, and were marked against your own data."
        findings.append(
            Finding(code="other-variant", message=message, hint="Work from the copy that was issued to you.")
        )
        staff = "The answers name another variant than this student's. Check which copy they were sent."
        flags.append(Flag(code="other-variant", message=staff))
    return findings, flags


def fingerprint(assignment: Assignment, student_scores: StudentScores) -> str | None:
    """Hash a sample of the main model's scores, so that a copy is known after shuffling or saving it another way."""
    for wanted in assignment.prediction_files[:1]:
        if (
            not wanted.columns
            and wanted.data.output != "label"
            and (scores := student_scores.scores(wanted.data)) is not None
        ):
            sample = scores[wanted.rows[:: max(1, len(wanted.rows) // 200)]]
            return hashlib.sha256((sample.round(4) + 0.0).astype("<f8").tobytes()).hexdigest()
    return None
