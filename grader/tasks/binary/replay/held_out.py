"""Tells predictions that were made with the labels from those made without, where the true probabilities are known."""

import math

import numpy as np

from grader.records.data import Bools, Floats

FALSE_ALARM_BOUND = 1e-6


def label_knowledge(predicted: Floats, labels: Bools, truth: Floats) -> tuple[float, float]:
    """Give z, and a bound on the chance that predictions made without the labels reach it.

    A label is its true probability plus noise that nothing can foresee, so honest errors `predicted − truth` do not
    follow that noise, however good or bad the model. Bernstein's inequality holds where a normal tail would not: for
    the skewed sums that rare positives give.
    """
    error = predicted - truth
    total = float((error * (labels - truth)).sum())
    variance = float((error * error * truth * (1 - truth)).sum())
    if variance == 0 or total <= 0:
        return (total / math.sqrt(variance) if variance else 0.0), 1.0
    largest_term = float(np.maximum(error * (1 - truth), -error * truth).max())
    return total / math.sqrt(variance), math.exp(-(total**2) / (2 * (variance + largest_term * total / 3)))
