"""GitHub Actions. It runs in the student's own repository, so it holds only the released course."""

import base64
import json
import os
from pathlib import Path
from typing import Any

from grader.course.loading import AssignmentLoader
from grader.platforms.hooks import APP, Adapter, Contents, Settings, name_of, scope, seen_at_once, template
from grader.reading.files import submission_at
from grader.records.text import points
from grader.render import markdown

_LONGEST_SUMMARY = 250_000  # Characters. GitHub silently drops a summary of more than 1 MiB.


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as stream:
            stream.write(text)


def _result(status: str, max_score: float, tests: list[dict[str, Any]]) -> None:
    """Pass the marks on in the form that the autograding reporter action reads."""
    result = {
        "version": 1,
        "status": status,
        "max_score": max_score,
        "tests": [{**test, "line_no": 0} for test in tests],
    }
    _append("GITHUB_OUTPUT", f"result={base64.b64encode(json.dumps(result).encode()).decode()}\n")


def run(loader: AssignmentLoader, root: Path, settings: Settings) -> None:
    seen = seen_at_once(loader, submission_at([root]), Settings())
    _append("GITHUB_STEP_SUMMARY", f"{markdown.feedback(seen)[:_LONGEST_SUMMARY]}\n{scope(seen)}\n")
    tests = [
        {"name": name_of(q), "status": "pass" if q.score >= q.reachable or q.bonus else "fail", "score": q.score}
        for q in seen.questions
        if q.reachable
    ]
    _result("pass" if all(test["status"] == "pass" for test in tests) else "fail", seen.reachable, tests)
    # The log obeys lines such as "::error::", so nothing of the student's is printed there.
    print(
        f"::notice title=Self-check::{points(seen.score or 0)} of {points(seen.reachable)} points. "
        "The feedback is in this run's summary."
    )


def fail(root: Path, message: str) -> int:
    _append(
        "GITHUB_STEP_SUMMARY",
        f"# The grader failed\n\nThis is no mark, and no fault of yours.\n\n{markdown.escape(message)}\n",
    )
    _result("error", 0, [{"name": "grader", "status": "error", "score": 0, "message": "The grader failed."}])
    print("::error::The grader failed. See this run's summary.")
    return 3


def package(contents: Contents) -> dict[str, bytes]:
    return {
        ".github/workflows/grader.yml": template("workflow.yml", "github"),
        ".grader/run.sh": template("github.sh", "github", id=contents.definition.id),
        ".grader/requirements.txt": contents.requirements,
        f".grader/{APP}": contents.app,
    }


ADAPTER = Adapter(
    ".",
    run,
    fail,
    package,
    "Copy .github and .grader into the students' template repository. "
    "Students can edit both, so treat its {points} points as feedback only.",
    no_variants_because="would need the course's secret where students' own files run",
    with_secrets_refusal="--with-secrets is not for GitHub: students can read the repository.",
)
