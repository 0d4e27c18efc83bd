"""Lets an author call a metric by any of its usual names, as students may."""

from pydantic import BeforeValidator

from grader.reading.names import Names
from grader.tasks.registry import TASKS

METRIC_NAMES = Names({name: words for task in TASKS.values() for name, words in task.metric_synonyms().items()})
CLIPPING = "In log loss, keep each probability at least 2.2e-16 from 0 and 1, as scikit-learn does (or 1e-15, or 1e-7)."


def own_name(word: object) -> object:
    """Turn `tpr` into `recall`, in a name or a list of them. What is unknown is left for the schema to refuse."""
    if isinstance(word, list | tuple):
        return [own_name(item) for item in word]
    return METRIC_NAMES.find(word) or word if isinstance(word, str) else word


AnySynonym = BeforeValidator(own_name)
