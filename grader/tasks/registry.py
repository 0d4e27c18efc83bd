"""The tasks, by name."""

from grader.tasks.binary.task import BinaryTask
from grader.tasks.task import Task

TASKS: dict[str, Task] = {"binary": BinaryTask()}
DEFAULT_TASK = "binary"


def all_lessons() -> dict[str, str]:
    """Give the lesson behind every known mistake of every task, by code."""
    return {code: lesson for task in TASKS.values() for code, lesson in task.lessons().items()}
