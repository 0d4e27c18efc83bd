"""How much of a model's measured quality is luck."""

import math

import numpy as np

from grader.tasks.binary.definitions import Quality, quality
from grader.tasks.binary.sweep import Sweep

_GROUPS = 20


def standard_error(sweep: Sweep, metric: Quality) -> float:
    """Estimate it by leaving out each twentieth of the rows in turn, which needs no random numbers."""
    group = np.arange(sweep.rows) % _GROUPS
    parts = (Sweep(sweep.labels[group != out], sweep.scores[group != out]) for out in range(min(_GROUPS, sweep.rows)))
    values = [value for part in parts if part.rows and (value := quality(part, metric)) is not None]
    return float(np.std(values)) * math.sqrt(len(values) - 1) if values else 0.0
