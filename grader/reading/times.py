"""Times as platforms write them. A date such as 03/04/2027 could be two days, and is not read."""

import re
from datetime import datetime

_PATTERNS = (
    *(f"%Y-%m-%d %H:%M{seconds}{zone}" for seconds in (":%S", "") for zone in ("%z", " %z", "")),
    *(
        f"{day}{date} {clock}"
        for day in ("%A ", "")
        for date in ("%d %B %Y", "%B %d %Y", "%d %b %Y", "%b %d %Y")
        for clock in ("%I:%M %p", "%H:%M")
    ),
)


def parse_time(text: str) -> datetime | None:
    """Give the time, with its zone if it has one, or `None`."""
    plain = re.sub(r"(?<=:\d\d)\.\d+", "", " ".join(text.replace(",", " ").split()))
    plain = re.sub(r"^(\d{4})[-/](\d\d)[-/](\d\d)[T ]", r"\1-\2-\3 ", plain).replace("UTC", "Z")
    for pattern in _PATTERNS if plain else ():
        try:
            return datetime.strptime(plain, pattern)
        except ValueError:
            continue
    return None
