"""One number from a metric's values over groups or folds, and the mistakes in getting it."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from grader.tasks.diagnosis import KnownMistake

SIGNED_GAP = "signed-gap"
SPREADS = {"population-spread": 0, "sample-spread": 1, "standard-error": None}
"""The conventions of a spread over folds, with the `ddof` of each."""
NOTES = {
    SIGNED_GAP: "A gap is the first value minus the second, and a ratio is the first divided by the second.",
    "population-spread": "The spread is the standard deviation with `ddof=0`, as numpy gives it.",
    "sample-spread": "The spread is the standard deviation with `ddof=1`, as pandas and R give it.",
    "standard-error": "The spread is the standard error: the standard deviation with `ddof=1`, over √(number "
    "of folds).",
}

SUMMARY_MISTAKES = {
    mistake.code: mistake
    for mistake in (
        KnownMistake(
            SIGNED_GAP,
            title="Gave a signed gap",
            hint="This is one group's value minus another's. The gap here is the largest value minus the smallest.",
            lesson="fairlearn takes the largest value minus the smallest, which is never negative. AIF360 subtracts "
            "one named group from another, so that the sign says which is ahead.",
        ),
        KnownMistake(
            "inverted-ratio",
            title="Inverted the ratio",
            hint="This ratio is upside down. Check which value goes on top.",
            lesson="With the smallest value over the largest, a ratio lies between 0 and 1, and 1 means that "
            "the groups "
            "are alike. A bar such as the four-fifths rule assumes that form.",
        ),
        KnownMistake(
            "all-groups-together",
            title="Did not select the group",
            hint="This is the value for all the {rows}. Select the group's own {rows} first.",
            lesson="A value over everyone is mostly that of the largest group, and can hide a small group for "
            "which the "
            "model fails. Filter the labels and the predictions by the same mask.",
        ),
        KnownMistake(
            "other-group",
            title="Gave another group's value",
            hint="This is the value for {detail}. Check which name goes with which number.",
            lesson="groupby and np.unique sort their names, whereas Series.unique keeps the order of the rows. Carry "
            "each name along with its value, and do not pair two lists.",
        ),
        KnownMistake(
            "standard-error",
            title="Gave the standard error for the spread",
            hint="This is the standard error of the mean, as tidymodels reports it. Give the standard deviation.",
            lesson="The standard deviation says how much the folds differ. Dividing it by the root of their number "
            "estimates how far their mean could move, though too hopefully, since the folds share training rows.",
        ),
        KnownMistake(
            "other-spread",
            title="Gave another measure of spread",
            hint="This is {detail}, and the handout asks for another measure of spread.",
            lesson="numpy divides the sum of squares by the number of folds, and pandas and R by one less. With five "
            "folds the two differ by 12%. The variance is the square of either.",
        ),
        KnownMistake(
            "negated-score",
            title="Left scikit-learn's score negated",
            hint="The sign is the wrong way round. scikit-learn's scorers that begin with neg_ give minus the error, "
            "so negate their result.",
            lesson="scikit-learn's searches always take the highest score, so its scorers negate every loss. Negate "
            "them again before you report one, or take a root.",
        ),
    )
}


def gap_or_ratio(values: Sequence[float | None], is_ratio: bool, conventions: Collection[str]) -> float | None:
    """Compare the groups that have a value. With fewer than two of those, or a ratio over 0, it is undefined."""
    defined = [value for value in values if value is not None]
    if len(defined) < 2:
        return None
    if SIGNED_GAP in conventions:
        first, second = defined[:2]
    else:
        first, second = sorted((min(defined), max(defined)), reverse=not is_ratio)
    return (first / second if second else None) if is_ratio else first - second


def mean_of(values: Sequence[float]) -> float:
    """Give what `np.mean` does. On a few folds its checks, and those of `np.std`, cost more than the sums."""
    return float(np.add.reduce(values, dtype=float)) / len(values)


def _deviations(values: Sequence[float]) -> tuple[float, float]:
    """Give the standard deviation of two or more values with `ddof` 0, and with 1."""
    squares = float(np.square(np.subtract(values, mean_of(values))).sum())
    return math.sqrt(squares / len(values)), math.sqrt(squares / (len(values) - 1))


def other_spreads(values: Sequence[float]) -> Iterator[tuple[str, str, float]]:
    """Give the code, the description and the value of each spread that a tool may report."""
    if len(values) > 1:
        by_k, by_one_less = _deviations(values)
        yield "other-spread", "the standard deviation with ddof=0", by_k
        yield "other-spread", "the standard deviation with ddof=1", by_one_less
        yield from (("other-spread", "the variance", each**2) for each in (by_k, by_one_less))
        yield from (("standard-error", "", each / math.sqrt(len(values))) for each in (by_one_less, by_k))


def spreads(values: Sequence[float], conventions: Collection[str]) -> list[float]:
    """List the right spreads of two or more values. By default, either standard deviation is."""
    chosen = [ddof for code, ddof in SPREADS.items() if code in conventions] or [0, 1]
    by_ddof = _deviations(values)
    return [by_ddof[1] / math.sqrt(len(values)) if ddof is None else by_ddof[ddof] for ddof in chosen]
