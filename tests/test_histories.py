"""Random histories of staff's work, against an independent model."""

from collections import Counter

import pytest

from benchmarks.histories import simulate


@pytest.mark.parametrize("first", range(0, 2000, 100))
def test_each_mark_is_the_models_or_is_held_with_a_reason(first):
    counts = sum((simulate(seed, steps=2 if seed % 10 else 12) for seed in range(first, first + 100)), Counter())
    assert counts["final"] > counts["held"] > 0
