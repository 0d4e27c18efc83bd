"""Fresh confusion counts that resemble an author's."""

from grader.generators.draws import Draws
from grader.tasks.binary.counts import Counts

_ATTEMPTS = 100


def _part(share: float, whole: int, noise: float) -> int:
    """Move a share by up to a third of the way to the nearer end. Only an empty cell is empty afterwards."""
    if share in (0, 1):
        return int(share * whole)
    return min(whole - 1, max(1, round(whole * (share + (2 * noise - 1) * min(share, 1 - share) / 3))))


def vary(counts: Counts, draws: Draws) -> Counts:
    """Data with equal class sizes keep them equal, so a model and its baseline still describe one sample."""
    positives, negatives = (
        round(size * (1 + 4 * noise))
        for size, noise in zip(
            (counts.positives, counts.negatives),
            draws.uniform(f"{counts.positives} {counts.negatives}", 2).tolist(),
            strict=True,
        )
    )
    for attempt in range(_ATTEMPTS):
        caught, alarms = draws.uniform(f"{tuple(counts)} {attempt}", 2).tolist()
        tp, fp = (
            _part(counts.recall or 0, positives, caught),
            _part(counts.fp / (counts.negatives or 1), negatives, alarms),
        )
        varied = Counts(tp, fp, positives - tp, negatives - fp)
        if len(set(varied)) >= len(set(counts)) and (varied.fp != varied.fn or counts.fp == counts.fn):
            break  # Equal cells would hide a swap.
    return varied
