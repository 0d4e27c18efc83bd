"""Runs a platform's hook, so that any failure of ours is shown as one."""

import traceback
from importlib import import_module
from pathlib import Path

from grader.course.assignment import load_plan
from grader.course.folder import Course
from grader.lms.base import Adapter, HookError, Settings
from grader.model.errors import UsageError

WITH_VARIANTS = ("gradescope", "prairielearn")
"""The platforms that say who the student is, and keep the course's secret from them."""


def adapter(platform: str) -> Adapter:
    found: Adapter = import_module(f"grader.lms.{platform.replace('-', '_')}").ADAPTER
    return found


def run_hook(platform: str, course: str, assignment: str, root: Path | None, settings: Settings) -> int:
    hook = adapter(platform)
    root = root or Path(hook.root)
    try:
        plan = load_plan(Course.find(course), assignment)
        if plan.spec.variants and platform not in WITH_VARIANTS:
            raise UsageError(f"{platform} cannot mark variants.")
        hook.run(plan, root, settings)
    except (HookError, UsageError) as error:
        return hook.fail(root, str(error))
    except Exception:
        return hook.fail(root, traceback.format_exc())
    return 0
