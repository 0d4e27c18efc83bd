"""Runs a platform's hook, so that any failure of ours is shown as one."""

import traceback
from importlib import import_module
from pathlib import Path

from grader.course.definition import load_definition
from grader.course.folder import Course
from grader.course.loading import AssignmentLoader
from grader.platforms import HOOKS
from grader.platforms.hooks import Adapter, HookError, Settings
from grader.records.errors import UsageError


def adapter(platform: str) -> Adapter:
    found: Adapter = import_module(f"grader.platforms.{HOOKS[platform]}").ADAPTER
    return found


def run_hook(platform: str, course: str, assignment: str, root: Path | None, settings: Settings) -> int:
    hook = adapter(platform)
    root = root or Path(hook.root)
    try:
        definition = load_definition(Course.find(course), assignment)
        if definition.spec.variants and hook.no_variants_because:
            raise UsageError(f"{platform} cannot mark variants.")
        hook.run(AssignmentLoader(definition), root, settings)
    except (HookError, UsageError) as error:
        return hook.fail(root, str(error))
    except Exception:
        return hook.fail(root, traceback.format_exc())
    return 0
