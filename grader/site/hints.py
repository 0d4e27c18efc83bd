"""Marks an attempt for its authors, and notes what follows: whether it is usable, and whether it comes to count."""

from grader.engine.grading import grade
from grader.engine.views import view
from grader.reading.submission import read_submission
from grader.records.report import Report
from grader.records.submission import Submission
from grader.records.text import points
from grader.records.view import View
from grader.site import uploads
from grader.site.changes import change, repeatable_change
from grader.site.commitments import commitment_in
from grader.site.lookups import save_fields
from grader.site.models import Attempt, AttemptState
from grader.site.standing import Standing
from grader.site.versions import loader_of


def _report_on(
    standing: Standing, attempt: Attempt, files: uploads.Files | None = None, *, figures: bool = False
) -> tuple[Submission, Report]:
    submission = standing.submission(attempt, standing.commitment_for(attempt), files)
    return submission, grade(loader_of(standing.assignment, standing.stage), submission, figures=figures)


def _counts_though_late(standing: Standing, attempt: Attempt, hints: View) -> bool:
    """A new attempt takes over if it is no later than a chosen one, or adds a report that outweighs its penalty."""
    counted = standing.counted
    if counted is None or counted == attempt or attempt is not standing.attempts[-1] or standing.why_shut:
        return False
    if attempt.is_from_a_download and attempt.time and counted.time and attempt.time < counted.time:
        return False  # It is from an older download.
    cost = standing.penalty(attempt) - standing.penalty(counted)
    if standing.is_late(counted) and cost <= 0:
        return True
    if not attempt.is_after_commitment or not set(counted.answered) <= set(attempt.answered):
        return False
    # The other is marked afresh, since committing opens questions that need only the predictions.
    _, earlier = _report_on(standing, counted)
    gain = (hints.score or 0) - (view(earlier, "live").score or 0)
    if standing.is_late(counted):
        # The latest would count if none were chosen, so what hints cannot score has the benefit of the doubt.
        gain += sum(q.unchecked for q in hints.questions if q.id in attempt.answered and q.id not in counted.answered)
    return gain > cost


def _state_after(report: Report, standing: Standing, attempt: Attempt, submission: Submission) -> AttemptState:
    if report.status == "error":
        return AttemptState.FAILED
    is_usable = report.status != "invalid"
    if submission.commitment and (form := standing.loaded(standing.stage).form).blanks:
        own = read_submission(submission, form, (), ())  # The commitment alone would make anything usable.
        is_usable = any(own.answers.values.values()) or submission.files == submission.commitment.files
    elif standing.work.is_reopened and not submission.commitment:
        # It would take the place of work that was whole.
        fresh = commitment_in(standing, attempt)
        is_usable &= not fresh.faults and not fresh.is_empty
    return AttemptState.MARKED if is_usable else AttemptState.UNUSABLE


def _allowing_for_a_report(report: Report, standing: Standing, submission: Submission) -> tuple[Report, set[str]]:
    """Stage 1 takes a report's answers for strays, though they will be marked. Give the questions answered, too."""
    if standing.stage != 1 or not any(finding.code == "unknown-key" for finding in report.findings):
        return report, set()
    whole = read_submission(submission, standing.loaded(2).form, (), ())
    findings = tuple(each for each in report.findings if each.code != "unknown-key" or each in whole.findings)
    return report.model_copy(update={"findings": findings}), {q for q, given in whole.answers.values.items() if given}


def hints_for(
    standing: Standing, attempt: Attempt, files: uploads.Files | None = None, *, figures: bool = True
) -> View:
    """Mark an attempt as its authors may see it before publishing, and note how that went if it is the first time."""
    submission, report = _report_on(standing, attempt, files, figures=figures)
    report, answered = _allowing_for_a_report(report, standing, submission)
    hints = view(report, "live")
    if attempt.state in (AttemptState.STORED, AttemptState.FAILED):
        attempt.state = _state_after(report, standing, attempt, submission)
        if attempt.state == AttemptState.MARKED:
            attempt.checked = f"{points(hints.score or 0)} of {points(hints.max_score - hints.unchecked)}"
            attempt.answered = [
                q.id for q in hints.questions if q.id in answered or any(each.given is not None for each in q.fields)
            ]
        takes_over = attempt.state == AttemptState.MARKED and _counts_though_late(standing, attempt, hints)
        # That depends on the time, so it cannot be left for a repeat.
        with change() if takes_over else repeatable_change():
            save_fields(attempt, "state", "checked", "answered")
            if takes_over:
                standing.choose(attempt)
    return hints


def mark_the_unmarked(standing: Standing) -> None:
    for attempt in standing.attempts:
        if attempt.state in (AttemptState.STORED, AttemptState.FAILED):
            hints_for(standing, attempt, figures=False)
