"""Follow-through: ratios are judged from the student's own counts, where those could be true."""

from collections.abc import Mapping
from typing import NamedTuple

from grader.questions.base import Given, Verdict
from grader.tasks.binary.counts import CELLS, Counts


class OwnCounts(NamedTuple):
    counts: Counts
    carries: bool


def own_counts(given: Given, true: Counts, verdicts: Mapping[str, Verdict]) -> OwnCounts | None:
    """Give the student's wrong confusion matrix, completing from the class sizes any cells that were not asked for."""
    cells = {cell: given[cell] for cell in CELLS if type(given.get(cell)) is int}
    for one, other, total in (("tp", "fn", true.positives), ("fp", "tn", true.negatives)):
        if one not in cells and other not in cells:
            return None
        cells.setdefault(one, total - cells.get(other, 0))
        cells.setdefault(other, total - cells[one])
    counts = Counts(**cells)
    if counts == true or min(counts) < 0:
        return None
    respects_facts = counts.rows == true.rows and counts.positives == true.positives
    # An empty cell makes ratios 0 or 1 with no work, so it needs a known mistake behind it.
    emptied = [cell for cell, mine, right in zip(CELLS, counts, true, strict=True) if mine == 0 < right]
    is_trivial = any(cell not in verdicts or not verdicts[cell].diagnoses for cell in emptied)
    return OwnCounts(counts, respects_facts and not is_trivial)
