"""What every platform's adapter is given, and gives."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from grader.course.definition import AssignmentDefinition
from grader.course.loading import AssignmentLoader
from grader.engine.grading import grade
from grader.engine.views import view
from grader.records.report import Report
from grader.records.submission import Submission
from grader.records.view import QuestionView, View
from grader.render import terminal, wording
from grader.writing import write_whole

APP = "grader.pyz"
PYTHON = '"${GRADER_VENV:-/opt/grader}/bin/python" -I'
"""Isolated, so that no uploaded file can be imported in place of a module."""
_LONGEST_OUTPUT = 8000


class HookError(Exception):
    """No mark can be given. Each platform has its own way to show that, and none is a zero."""


@dataclass(frozen=True)
class Settings:
    with_secrets: bool = False
    """Whether a score that is shown at once includes keys and sealed splits."""
    attempts: int | None = None
    image: str = "REPLACE-WITH-YOUR-IMAGE"
    handin: str = "handin.zip"

    def arguments(self) -> str:
        return (" --with-secrets" if self.with_secrets else "") + (
            f" --attempts {self.attempts}" if self.attempts else ""
        )


@dataclass(frozen=True)
class Contents:
    """What a platform's package is made from."""

    definition: AssignmentDefinition
    settings: Settings
    app: bytes
    """The grader and the one assignment, as a zip that Python can run."""
    requirements: bytes
    files: list[str]
    """What students hand in."""


@dataclass(frozen=True)
class Adapter:
    root: str
    run: Callable[[AssignmentLoader, Path, Settings], None]
    fail: Callable[[Path, str], int]
    """Shows a failure in the platform's way, and gives the exit code."""
    package: Callable[[Contents], dict[str, bytes]]
    advice: str
    """What the instructor does with the package. It may name `{points}`, `{handin}` and `{files}`."""
    no_variants_because: str = ""
    variants_advice: str = ""
    can_hide_marks: bool = False
    """Whether it keeps a mark from students until grades are out, and so can score keys and sealed splits."""
    with_secrets_refusal: str = ""
    limits_attempts: bool = False
    """Whether the hook counts attempts itself, as the platform has no setting for that."""
    needs_zip: bool = False


class _Template(Template):
    delimiter = "@"  # Shell, make and workflows all use $.


def template(name: str, platform: str = "", **values: object) -> bytes:
    """Fill in one of a platform's templates or, without `platform`, one that all share."""
    text = (Path(__file__).parent / platform / "templates" / name).read_text("utf-8")
    return _Template(text).safe_substitute({"python": PYTHON, "app": APP, **values}).encode()


def setup_files(contents: Contents, folder: str = ".") -> dict[str, bytes]:
    """Give the script that installs the libraries, and its list. `folder` is where the platform puts them."""
    return {"setup.sh": template("setup.sh", source=folder), "requirements.txt": contents.requirements}


def write_results(root: Path, results: dict[str, Any]) -> None:
    """Write the file that Gradescope and PrairieLearn both read."""
    write_whole({root / "results" / "results.json": json.dumps(results, allow_nan=False).encode()})


def graded(loader: AssignmentLoader, submission: Submission) -> Report:
    report = grade(loader, submission)
    if report.status == "error":
        raise HookError(report.error)
    return report


def seen_at_once(loader: AssignmentLoader, submission: Submission, settings: Settings) -> View:
    """Grade for a platform that shows its score straight away, where a secret could be found by trial."""
    if settings.with_secrets:
        loader.definition.require_private()
    return view(graded(loader, submission), "attempt" if settings.with_secrets else "live")


def scope(seen: View) -> str:
    """Tell the student what the platform's score leaves out."""
    rest = round(seen.max_score - seen.reachable, 2)
    return (
        f"This score covers {seen.reachable:g} of the {seen.max_score:g} points. Staff mark the other {rest:g} later."
        if rest
        else ""
    )


def text_of(lines: "list[terminal.Line]") -> str:
    return terminal.plain(lines)[:_LONGEST_OUTPUT].rstrip()


def detail(question: QuestionView) -> str:
    return text_of(list(terminal.question_lines(question, indent=0)))


def detail_or_status(question: QuestionView) -> str:
    return detail(question) or f"{wording.SIGNS[wording.status_of(question)][1].capitalize()}."


def name_of(question: QuestionView) -> str:
    return f"{question.id} {question.title}".strip()
