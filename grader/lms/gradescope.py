"""Gradescope: hints show at once, working and secret marks after publishing, and flags to staff alone."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grader.classroom.platforms.gradescope import author_of
from grader.course.assignment import Plan
from grader.engine.adjustments import with_lateness
from grader.engine.views import view
from grader.lms.base import (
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
)
from grader.model.report import Report
from grader.model.submission import Submission
from grader.model.text import points
from grader.reading.files import gather
from grader.reading.times import parse_time
from grader.render import terminal
from grader.writing import write_whole


def _tests(report: Report) -> Iterator[dict[str, Any]]:
    for now, later in zip(view(report, "live").questions, view(report, "student").questions, strict=True):
        test = {
            "name": name_of(now),
            "visibility": "visible",
            "output": detail_or_status(now),
        }
        yield test | (
            {"score": now.score, "max_score": now.reachable}
            if now.reachable
            else {"status": "passed" if now.unchecked else "failed"}
        )
        rest = round(later.reachable - now.reachable, 4)
        test = {
            "name": f"{name_of(now)}: {'marks and ' * bool(rest)}working",
            "visibility": "after_published",
            "output": detail(later),
        }
        if rest:
            yield test | {"score": round(later.score - now.score, 4), "max_score": rest}
        elif test["output"] and later.score < later.reachable:
            yield test | {"status": "failed"}
    staff = [terminal.Line(f"{flag.code}: {flag.message}") for flag in report.flags]
    staff += [terminal.Line(f"{result.id}: {result.note}") for result in report.questions if result.note]
    # Always there, since a hidden test also hides the total: a student must not learn of a flag from that.
    yield {
        "name": "For staff",
        "visibility": "hidden",
        "status": "failed" if report.flags else "passed",
        "output": text_of(staff) or "No flags.",
    }


def _results(report: Report) -> dict[str, Any]:
    live = view(report, "live")
    so_far = f"{points(live.score or 0)} of the {points(live.reachable)} points that can be checked now."
    lines = [
        terminal.Line(so_far if live.reachable else "The marks are shown when grades are out."),
        *terminal.finding_lines(live),
    ]
    tests = list(_tests(report))
    if report.lateness:
        lines.append(terminal.Line(report.lateness.note))
        if report.lateness.penalty:
            tests.append(
                {
                    "name": "Late penalty",
                    "visibility": "after_published",
                    "score": -report.lateness.penalty,
                    "max_score": 0,
                }
            )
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
    return {
        "score": report.score,
        "output": text_of(lines),
        **formats,
        "stdout_visibility": "hidden",
        "tests": tests,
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


def run(plan: Plan, root: Path, settings: Settings) -> None:
    plan.require_private()
    plan.require_clear_deadlines()
    metadata = json.loads((root / "submission_metadata.json").read_bytes())
    users = metadata.get("users") or []
    identities = tuple(key for user in users for key in author_of(user).ids) or ("staff test",)
    submission = Submission(gather([root / "submission"]), identities, parse_time(metadata.get("created_at") or ""))
    results = _refusal(metadata, submission, settings.attempts) if settings.attempts else None
    if results is None:
        deadlines = [parse_time((part.get("assignment") or {}).get("due_date") or "") for part in (metadata, *users)]
        due = max(filter(None, deadlines), default=None)
        results = _results(with_lateness(graded(plan, submission), submission, plan.rubric.late, due))
    write_whole({root / "results" / "results.json": json.dumps(results, allow_nan=False).encode()})


def fail(root: Path, message: str) -> int:
    # With no results, Gradescope reports that the autograder failed.
    (root / "results" / "results.json").unlink(missing_ok=True)
    print(message, file=sys.stderr)
    return 3


def package(contents: Contents) -> dict[str, bytes]:
    script = template("run_autograder", id=contents.plan.id, arguments=contents.settings.arguments())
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
)
