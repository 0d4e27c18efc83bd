"""Joins rows to a fixture on id. Ids are text, and order never counts."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from grader.model.data import Dataset, Ints
from grader.reading.names import plain_text
from grader.reading.table import arrow_indices

# "1,000" is left out: it may be a thousand.
_WHOLE_NUMBER = re.compile(r"-?(?:[0-9]{1,30}(?:\.0*|,0{1,2}|,0{4,})?|[0-9](?:[.,][0-9]{1,30})?e\+?[0-9]{1,2})")


def loosely(text: str) -> str:
    """Undo what tools do to an id: 007 becomes 7 in Excel, 7.0 in pandas and 7.000e+00 in numpy."""
    text = plain_text(text)
    if not _WHOLE_NUMBER.fullmatch(text):
        return text
    number = Decimal(text.replace(",", "."))
    return str(int(number)) if number == int(number) else text


def places_in(column: Any, ids: Any) -> Ints:
    """Find each cell among the ids, exactly as written. One that is not there gives -1."""
    found = pc.index_in(column, ids)
    if not found.null_count:
        return np.from_dlpack(found).astype(np.intp)
    places = np.full(len(column), -1)
    places[np.from_dlpack(found.is_valid().cast(pa.uint8())).astype(bool)] = np.from_dlpack(found.drop_null())
    return places


def _loose_places(data: Dataset) -> dict[str, int]:
    if "loose ids" not in data.cache:
        places: dict[str, int] = {}
        for place, key in enumerate(map(loosely, data.ids.to_pylist())):
            places[key] = -1 if key in places else place  # With both 007 and 7 in a fixture, 7.0 is neither.
        data.cache["loose ids"] = places
    loose: dict[str, int] = data.cache["loose ids"]
    return loose


def locate(column: Any, data: Dataset) -> tuple[Ints, bool]:
    """Give the fixture's row for each cell, or -1, and whether any id was spelled differently."""
    # Most of a class keeps the order of the data or of the template, and comparing is far quicker than looking up.
    if column.equals(data.ids):
        return np.arange(len(column)), False
    if len(column) == len(data.rows_to_predict) < len(data.ids):
        if "template ids" not in data.cache:
            data.cache["template ids"] = data.ids.take(arrow_indices(data.rows_to_predict))
        if column.equals(data.cache["template ids"]):
            return data.rows_to_predict, False
    places, respelled = places_in(column, data.ids), False
    unknown = (places < 0).nonzero()[0]
    if len(unknown):
        texts, loose = column.to_pylist(), _loose_places(data)
        respellings = np.array([loose.get(loosely(texts[row]), -1) for row in unknown])
        # An id that is there as the data spells it gives no way to a row that only looks like it.
        places[unknown] = np.where(np.isin(respellings, places), -1, respellings)
        respelled = bool((places[unknown] >= 0).any())
    return places, respelled


def are_distinct(ids: Any) -> bool:
    # Ids in ascending order, as most are, need no hash table.
    return bool(pc.all(pc.less(ids[:-1], ids[1:])).as_py() or len(ids.unique()) == len(ids))
