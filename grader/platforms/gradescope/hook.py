"""Gradescope: hints show at once, working and secret marks after publishing, and flags to staff alone."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grader.course.loading import AssignmentLoader
from grader.engine.finalising import ManualMarks, finalise
from grader.engine.lateness import Deadline
from grader.engine.views import view
from grader.platforms.gradescope.download import author_of
from grader.platforms.hooks import (
    APP,
    Adapter,
    Contents,
    HookError,
    Settings,
    detail,
    detail_or_status,
    graded,
    name_of,
    setup_files,
    template,
    text_of,
    write_results,
)
from grader.reading.files import gather
from grader.reading.times import parse_time
from grader.records.report import Report
from grader.records.submission import Submission
from grader.records.text import points
from grader.render import terminal


def _test(name: str, visibility: str, score: float = 0, max_score: float = 0, **more: str) -> dict[str, Any]:
    return {"name": name, "visibility": visibility, "score": score, "max_score": max_score, **more}


def _tests(report: Report) -> Iterator[dict[str, Any]]:
    """Give tests whose scores add up to the mark. Whatever rests on a secret is in one that shows after publishing."""
    for now, later in zip(view(report, "live").questions, view(report, "student").questions, strict=True):
        rest = round(later.reachable - now.reachable, 4)
        most_now, most_later = (0, 0) if now.bonus else (now.reachable, rest)
        status = {} if most_now else {"status": "passed" if now.unchecked or now.score else "failed"}
        yield _test(name_of(now), "visible", now.score, most_now, output=detail_or_status(now), **status)
        if rest:
            secret_score, name = round(later.score - now.score, 4), f"{name_of(now)}: marks and working"
            yield _test(name, "after_published", secret_score, most_later, output=detail(later))
        elif detail(later) and later.score < later.reachable:
            yield _test(f"{name_of(now)}: working", "after_published", output=detail(later), status="failed")
    if report.lateness and report.lateness.penalty:
        yield _test("Late penalty", "after_published", -report.lateness.penalty)


def _for_staff(report: Report) -> list[str]:
    notes = [f"{result.id}: {result.note}" for result in report.questions if result.note]
    return [*(f"{flag.code}: {flag.message}" for flag in report.flags), *notes, *(d.message for d in report.doubts)]


def _results(report: Report) -> dict[str, Any]:
    """Give no overall score that holds secret marks, and no hidden test, which may hide the total for good."""
    live = view(report, "live")
    so_far = f"{points(live.score or 0)} of the {points(live.reachable)} points that can be checked now."
    lines = [
        terminal.Line(so_far if live.reachable else "The marks are shown when grades are out."),
        *terminal.finding_lines(live),
    ]
    if report.lateness:
        lines.append(terminal.Line(report.lateness.note))
    board = [
        {
            "name": f"{standing.metric} ({question.id})",
            "value": round(standing.value, 4),
            "order": "desc" if standing.higher_is_better else "asc",
        }
        for question in live.questions
        for standing in question.standings
    ]
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    has_secrets = any(field.secret for result in report.questions for field in result.fields)
    return {
        **({} if has_secrets else {"score": report.score}),
        "output": text_of(lines),
        **formats,
        "stdout_visibility": "hidden",
        "tests": list(_tests(report)),
        "leaderboard": board,
    }


def _refusal(metadata: dict[str, Any], submission: Submission, limit: int) -> dict[str, Any] | None:
    """Past the limit, give the last results again, so that the grade stays."""
    timed = [
        (parse_time(entry.get("submission_time") or ""), entry) for entry in metadata.get("previous_submissions") or ()
    ]
    earlier = sorted(
        (
            (time, entry)
            for time, entry in timed
            if time and submission.time and time < submission.time and not entry.get("autograder_error")
        ),
        key=lambda pair: pair[0],
    )
    if len(earlier) < limit:
        return None
    notice = f"You have used all {limit} attempts, so this one was not graded."
    if not (results := earlier[-1][1].get("results")):
        raise HookError(f"{notice} Gradescope did not pass on the last results: activate an earlier submission.")
    return {
        **results,
        "output": f"{notice} The results are those of your last graded attempt.",
        "output_format": "text",
    }


def run(loader: AssignmentLoader, root: Path, settings: Settings) -> None:
    definition = loader.definition
    definition.require_private()
    definition.require_clear_deadlines()
    metadata = json.loads((root / "submission_metadata.json").read_bytes())
    users = metadata.get("users") or []
    identities = tuple(key for user in users for key in author_of(user).ids) or ("staff test",)
    submission = Submission(gather([root / "submission"]), identities, parse_time(metadata.get("created_at") or ""))
    results = _refusal(metadata, submission, settings.attempts) if settings.attempts else None
    if results is None:
        deadlines = [parse_time((part.get("assignment") or {}).get("due_date") or "") for part in (metadata, *users)]
        due = max(filter(None, deadlines), default=None)
        report = finalise(graded(loader, submission), ManualMarks(), Deadline(submission, definition.rubric.late, due))
        results = _results(report)
        # Only staff see the standard output.
        print(terminal.plain(map(terminal.Line, ["For staff", *(_for_staff(report) or ["No flags."])])))
    write_results(root, results)


def fail(root: Path, message: str) -> int:
    # With no results, Gradescope reports that the autograder failed.
    (root / "results" / "results.json").unlink(missing_ok=True)
    print(message, file=sys.stderr)
    return 3


def package(contents: Contents) -> dict[str, bytes]:
    script = template(
        "run_autograder", "gradescope", id=contents.definition.id, arguments=contents.settings.arguments()
    )
    return {
        **setup_files(contents, "/autograder/source"),
        "run_autograder": script,
        APP: contents.app,
    }


ADAPTER = Adapter(
    "/autograder",
    run,
    fail,
    package,
    "Upload it under Configure Autograder, and set the autograder's points to {points}.",
    can_hide_marks=True,
    with_secrets_refusal="--with-secrets is not for Gradescope, which marks everything and shows it after publishing.",
    limits_attempts=True,
    needs_zip=True,
)
