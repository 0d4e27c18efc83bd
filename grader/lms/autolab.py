"""Autolab: students read all of the output, and its last line is the score."""

import io
import json
import sys
import tarfile
from pathlib import Path

from grader.course.assignment import Plan, load
from grader.lms.base import APP, PYTHON, Adapter, Contents, Settings, scope, seen_at_once, setup_files, template
from grader.model.submission import Submission
from grader.reading.files import gather
from grader.render import terminal

PROBLEM = "Autograded"


def _named_by_content(plan: Plan, path: Path) -> str:
    """Autolab renames the one upload, whatever it is."""
    with path.open("rb") as stream:
        start = stream.read(4096)
    assignment = load(plan.course, plan.id)
    if start.startswith(b"PK") and b"[Content_Types].xml" not in start and b"docProps/" not in start:
        return "upload.zip"
    return (
        "answers.json"
        if assignment.form.blanks and (not assignment.requests or b"{" in start[:20])
        else assignment.requests[0].file
    )


def run(plan: Plan, root: Path, settings: Settings) -> None:
    (upload,) = gather([root / settings.handin])
    seen = seen_at_once(plan, Submission((upload.renamed(_named_by_content(plan, root / settings.handin)),)), settings)
    # Every line has a margin, so that no echoed text can stand as the JSON lines that Autolab looks for.
    print("".join(f"| {line}\n" for line in (terminal.plain(terminal.feedback(seen)) + scope(seen)).splitlines()))
    print(json.dumps({"scores": {PROBLEM: seen.score}}))


def fail(root: Path, message: str) -> int:
    # Students read both streams, so the cause is left out where it could quote the private course.
    print("The grader failed, through no fault of yours. Tell the staff.", file=sys.stderr, flush=True)
    print(json.dumps({"scores": {}}))  # Autolab takes this for an error, and records no score.
    return 3


def package(contents: Contents) -> dict[str, bytes]:
    buffer, entry = io.BytesIO(), tarfile.TarInfo(APP)
    entry.size = len(contents.app)
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(contents.app))
    arguments = f"{contents.settings.arguments()} --handin {contents.settings.handin}"
    makefile = template("Makefile", id=contents.plan.id, arguments=arguments, make_python=PYTHON.replace("$", "$$"))
    return {
        "autograde-Makefile": makefile,
        "autograde.tar": buffer.getvalue(),
        **setup_files(contents),
    }


ADAPTER = Adapter(
    ".",
    run,
    fail,
    package,
    "Run setup.sh once in the autograding image. "
    "Upload autograde-Makefile and autograde.tar, set the handin file name to "
    f'{{handin}}, and add one problem, "{PROBLEM}", worth {{points}} points.',
)
