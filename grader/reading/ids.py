"""Joins rows to a fixture on id. Ids are text, and order never counts."""

import re
from typing import Any

import numpy as np

from grader.model.data import Dataset, Ints
from grader.model.text import fold

_WHOLE_NUMBER = re.compile(r"[0-9]{1,30}(?:[.,]0*)?|[0-9](?:\.[0-9]{1,30})?e\+?[0-9]{1,2}")


def loosely(text: str) -> str:
    """Undo what tools do to an id: 007 becomes 7 in Excel, 7.0 in pandas and 7.000e+00 in numpy."""
    text = fold(text)
    if not _WHOLE_NUMBER.fullmatch(text):
        return text
    if "e" not in text:
        return str(int(re.split("[.,]", text)[0]))
    number = float(text)
    return str(int(number)) if number.is_integer() else text


def places_in(column: Any, ids: Any) -> Ints:
    """Find each cell among the ids, exactly as written. One that is not there gives -1."""
    import pyarrow as pa
    import pyarrow.compute as pc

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
    known = data.cache.get("last ids")
    if known is not None and column.equals(known[0]):  # Most of a class keeps the template's order.
        return known[1], known[2]
    places, respelled = places_in(column, data.ids), False
    unknown = (places < 0).nonzero()[0]
    if len(unknown):
        texts, loose = column.to_pylist(), _loose_places(data)
        places[unknown] = [loose.get(loosely(texts[row]), -1) for row in unknown]
        respelled = bool((places[unknown] >= 0).any())
    data.cache["last ids"] = column, places, respelled
    return places, respelled
