"""Joins rows to a fixture on id. Ids are text, and order never counts."""

from functools import cached_property
from typing import Any

import numpy as np

from grader.reading.arrow import compute, give_back_memory, index_in, take
from grader.reading.names import canonical_id
from grader.records.data import Dataset, Ints

_MANY = 1_000_000


def places_in(column: Any, ids: Any) -> Ints:
    """Find each cell among the ids, exactly as written. One that is not there gives -1."""
    places = index_in(column, ids)
    if len(ids) > _MANY:
        give_back_memory()
    return places


class IdIndex:
    """Finds rows of one data set by id. It is kept for a whole class, which then shares its tables."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self._last_respelled: tuple[Any, Ints] | None = None
        """Respelling is slow, and classmates who use one tool write the very same column."""

    @cached_property
    def _by_canonical_id(self) -> dict[str, int]:
        places: dict[str, int] = {}
        for place, key in enumerate(map(canonical_id, self.data.ids.to_pylist())):
            places[key] = -1 if key in places else place  # With both 007 and 7 in a fixture, 7.0 is neither.
        return places

    @cached_property
    def _template_ids(self) -> Any:
        return take(self.data.ids, self.data.rows_to_predict)

    def locate(self, column: Any) -> tuple[Ints, bool]:
        """Give the fixture's row for each cell, or -1, and whether any id was spelled differently."""
        data = self.data
        # Most of a class keeps the order of the data or of the template, and comparing is far quicker than looking up.
        if column.equals(data.ids):
            return np.arange(len(column)), False
        if len(column) == len(data.rows_to_predict) < len(data.ids) and column.equals(self._template_ids):
            return data.rows_to_predict, False
        if (last := self._last_respelled) and column.equals(last[0]):
            return last[1].copy(), True
        places = places_in(column, data.ids)
        unknown = (places < 0).nonzero()[0]
        if not len(unknown):
            return places, False
        texts = column.to_pylist()
        respellings = np.array([self._by_canonical_id.get(canonical_id(texts[row]), -1) for row in unknown])
        # An id that is there as the data spells it gives no way to a row that only looks like it.
        places[unknown] = np.where(np.isin(respellings, places), -1, respellings)
        is_respelled = bool((places[unknown] >= 0).any())
        if is_respelled and len(column) in (len(data.ids), len(data.rows_to_predict)):
            self._last_respelled = column, places.copy()
        return places, is_respelled


def are_distinct(ids: Any) -> bool:
    # Ids in ascending order, as most are, need no hash table.
    is_ascending = compute("all", compute("less", ids[:-1], ids[1:])).as_py()
    return bool(is_ascending or len(compute("unique", ids)) == len(ids))
