"""What staff should look at after a run."""

from typing import Literal, NamedTuple, get_args

Topic = Literal[
    "error", "identity", "marks", "stray", "attempt", "unreadable", "key", "flag", "similar", "late", "gradebook"
]
HEADINGS: dict[Topic, str] = {
    "error": "The grader failed",
    "identity": "Submissions whose owner is in doubt",
    "marks": "Marks that were not applied",
    "stray": "Files that belong to nobody",
    "attempt": "Files left in an earlier attempt",
    "unreadable": "Files that could not be used",
    "key": "Questions to check",
    "flag": "Flags",
    "similar": "Work in common",
    "late": "Lateness that was not deducted",
    "gradebook": "Left as they were in the gradebook",
}


class Concern(NamedTuple):
    topic: Topic
    who: str
    message: str


def by_urgency(concerns: list[Concern]) -> list[Concern]:
    return sorted(concerns, key=lambda concern: get_args(Topic).index(concern.topic))
