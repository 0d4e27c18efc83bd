"""The little of a report that the class's outputs need, so that 100,000 of them fit in memory."""

from typing import NamedTuple

from grader.classroom.marks import answer_hash
from grader.model.report import WRONG, FieldResult, Flag, Lateness, Report, ReportStatus, Standing
from grader.model.text import show
from grader.render.wording import place


class Miss(NamedTuple):
    """A field that was answered wrongly."""

    question: str
    field: str
    given: str
    diagnoses: tuple[str, ...]


class Digest(NamedTuple):
    status: ReportStatus
    score: float | None
    raw_score: float | None
    scores: tuple[float | None, ...]
    """By question. One that waits for a marker has none."""
    misses: tuple[Miss, ...]
    written: tuple[tuple[str, str, str], ...]
    """The question, hash and text of each written answer."""
    origins: tuple[tuple[str, str], ...]
    standings: tuple[tuple[str, Standing], ...]
    flags: tuple[Flag, ...]
    lateness: Lateness | None
    trouble: str
    """Why the submission, or a file of it, could not be marked."""
    predictions: str | None


def _trouble(report: Report, fields: list[FieldResult]) -> str:
    if report.error:
        return report.error
    if report.status == "invalid" or (
        report.findings and any(field.status in ("blocked", "unreadable") for field in fields)
    ):
        faults = [finding for finding in report.findings if finding.hint] or report.findings
        return " ".join(f"{place(finding)}: {finding.message}".removeprefix(": ") for finding in faults[:3])
    return ""


def digest(report: Report) -> Digest:
    questions = report.questions
    faulty = [(question, field) for question in questions for field in question.fields if field.status in WRONG]
    return Digest(
        report.status,
        report.score,
        report.raw_score,
        tuple(None if question.fields[0].status == "pending" else question.score for question in questions),
        tuple(
            Miss(question.id, field.name, show(field.given, 6), field.diagnoses)
            for question, field in faulty
            if field.status in ("incorrect", "partial") and field.given is not None and question.kind != "text"
        ),
        tuple(
            (q.id, answer_hash(q), str(q.fields[0].given))
            for q in questions
            if q.kind == "text" and q.fields[0].given and q.fields[0].status != "unreadable"
        ),
        tuple(
            (
                q.id,
                f"{q.origin.source} ({q.origin.evidence})"
                if q.origin.evidence and q.origin.source in ("test", "pooled")
                else q.origin.source,
            )
            for q in questions
            if q.origin
        ),
        tuple(
            (question.id, standing) for question in questions for standing in question.standings if not standing.public
        ),
        report.flags,
        report.lateness,
        _trouble(report, [field for _, field in faulty]),
        report.hashes.scores,
    )
