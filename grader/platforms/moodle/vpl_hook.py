"""Moodle VPL: comments, and then a grade line. Uploads share a folder with our own files."""

import hashlib
import os
from pathlib import Path

from grader.course.loading import AssignmentLoader
from grader.platforms.hooks import Adapter, Contents, Settings, scope, seen_at_once, setup_files, template
from grader.reading.files import walk
from grader.records.submission import Submission
from grader.render import terminal

APP = "grader.bin"
"""Before 4.4.2, VPL tells a binary file by its extension alone. It would corrupt a .pyz, and unpack a .zip."""


def _comment(text: str) -> None:
    # One marker a line, which makes the rest of it text. A block could be closed by what a student wrote.
    for line in text.replace(":=>>", ":= >>").replace("--|>", "-- |>").replace("<|--", "<| --").splitlines():
        print(f"Comment :=>>>{line}")


def run(loader: AssignmentLoader, root: Path, settings: Settings) -> None:
    uploads = {value for name, value in os.environ.items() if name.removeprefix("VPL_SUBFILE").isdecimal()}
    listed = os.environ.get("VPL_SUBFILES", "")
    uploads |= {*listed.split(), *listed.splitlines()}
    if not uploads:
        raise RuntimeError("VPL did not say which files were handed in.")
    seen = seen_at_once(loader, Submission(tuple(file for file in walk(str(root)) if file.name in uploads)), settings)
    _comment(terminal.plain(terminal.feedback(seen)) + scope(seen))
    low, high = float(os.environ.get("VPL_GRADEMIN") or 0), float(os.environ.get("VPL_GRADEMAX") or seen.reachable)
    print(f"Grade :=>> {round(low + (high - low) * min(1, (seen.score or 0) / seen.reachable), 4):g}")


def fail(root: Path, message: str) -> int:
    _comment("The grader failed, through no fault of yours, and gave no grade. Tell the staff.")
    return 3


def package(contents: Contents) -> dict[str, bytes]:
    script = template(
        "vpl_evaluate.sh",
        "moodle",
        app=APP,
        id=contents.definition.id,
        arguments=contents.settings.arguments(),
        digest=hashlib.sha256(contents.app).hexdigest(),
    )
    return {
        "vpl_evaluate.sh": script,
        APP: contents.app,
        **setup_files(contents),
    }


ADAPTER = Adapter(
    ".",
    run,
    fail,
    package,
    f"Have setup.sh run once on the jail server. Add vpl_evaluate.sh and {APP} to the execution files, switch on "
    'automatic grading, set the maximum grade to {points}, and raise "Maximum number of files", which starts at 1, '
    "to at least {files}.",
    no_variants_because="would need the course's secret where students' own files run",
)
