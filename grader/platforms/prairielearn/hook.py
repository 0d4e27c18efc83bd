"""PrairieLearn's external grader. An unreadable submission, or our own failure, costs no attempt."""

import html
import json
import sys
import uuid
from pathlib import Path

from grader.course.loading import AssignmentLoader
from grader.platforms.hooks import (
    APP,
    Adapter,
    Contents,
    HookError,
    Settings,
    detail_or_status,
    name_of,
    scope,
    seen_at_once,
    template,
    text_of,
    write_results,
)
from grader.reading.files import gather
from grader.records.submission import Submission
from grader.render import terminal


def _students(root: Path) -> tuple[str, ...]:
    """Give the ids that the question's `server.py` put among the parameters."""
    students = json.loads((root / "data" / "data.json").read_bytes()).get("params", {}).get("students")
    if not students:
        raise HookError("PrairieLearn did not say who the student is. Let the course's questions receive user data.")
    return tuple(map(str, students))


def run(loader: AssignmentLoader, root: Path, settings: Settings) -> None:
    submission = Submission(gather([root / "student"]), _students(root) if loader.definition.spec.variants else ())
    seen = seen_at_once(loader, submission, settings)
    findings = text_of(list(terminal.finding_lines(seen)))
    if seen.status == "invalid":
        write_results(
            root,
            {
                "gradable": False,
                "format_errors": ["Nothing could be read. This cost you no attempt."],
                "message": findings,
            },
        )
        return
    tests = [
        {
            "name": name_of(q),
            "points": q.score,
            "max_points": 0 if q.bonus else q.reachable,
            "message": detail_or_status(q),
        }
        for q in seen.questions
    ]
    score = min(1.0, (seen.score or 0) / seen.reachable)
    write_results(
        root, {"gradable": True, "score": score, "message": f"{scope(seen)}\n{findings}".strip(), "tests": tests}
    )


def fail(root: Path, message: str) -> int:
    print(message, file=sys.stderr)
    write_results(
        root,
        {
            "gradable": False,
            "format_errors": [
                "The grader failed, through no fault of yours. This cost you no attempt. Tell the staff."
            ],
        },
    )
    return 0  # Any other code discards the results.


def package(contents: Contents) -> dict[str, bytes]:
    definition = contents.definition
    info = {
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"classification-grader {definition.course.name} {definition.id}")),
        "type": "v3",
        "title": definition.spec.title,
        "topic": "Classification",
        "singleVariant": True,
        "showCorrectAnswer": False,
        "gradingMethod": "External",
        "externalGradingOptions": {
            "image": contents.settings.image,
            "entrypoint": "/grade/tests/run.sh",
            "timeout": 60,
        },
    }
    title = html.escape(definition.spec.title).replace("{", "&#123;")  # The page is a Mustache template.
    return {
        "info.json": json.dumps(info, indent=2).encode(),
        "question.html": template("question.html", "prairielearn", title=title, files=",".join(contents.files)),
        **({"server.py": template("server.py.txt", "prairielearn")} if definition.spec.variants else {}),
        "tests/run.sh": template(
            "prairielearn.sh", "prairielearn", id=definition.id, arguments=contents.settings.arguments()
        ),
        f"tests/{APP}": contents.app,
        "image/Dockerfile": template("Dockerfile", "prairielearn"),
        "image/requirements.txt": contents.requirements,
    }


ADAPTER = Adapter(
    "/grade",
    run,
    fail,
    package,
    "Build and push image/Dockerfile, and name the image in info.json. "
    "Copy the folder into your course's questions/, and make the question worth {points} points.",
    variants_advice="For variants, a course owner must let questions receive user data, in the course's settings. "
    "Release the copies under each student's UID.",
)
