"""When a written number counts as the true one."""

import math
from decimal import Decimal

import numpy as np
from pydantic import Field

from grader.records.data import Bools, Floats
from grader.records.schema import Schema
from grader.records.text import in_full

_NOISE = 1e-12
# Bounds are inclusive, as 0.8125 is fairly written 0.812 or 0.813; in floats that takes a little slack.
_HALF = 0.5 + 1e-9


def places(number: float) -> int:
    """Count the decimals of a number as it is written."""
    return max(0, -int(Decimal(repr(number)).normalize().as_tuple().exponent))


def is_rounding(given: float, true: float, decimals: int) -> bool:
    return abs(given - true) <= _HALF * 10.0**-decimals


class Tolerance(Schema):
    digits: int = Field(
        default=3, ge=1, le=12, description="A number is right if it agrees to this many significant digits."
    )
    places: int = Field(
        default=3,
        ge=0,
        le=12,
        description="It is also right if it is the true value, rounded to this many decimals or more.",
    )
    within: float | None = Field(
        default=None, ge=0, description="In place of both: a number is right if it is this close."
    )

    def agrees(self, given: float | None, true: float | None) -> bool:
        if given is None or true is None:
            return given is true
        gap = 0 if given == true else abs(given - true)  # Infinity less infinity is NaN.
        if gap <= _NOISE:
            return True
        if math.isinf(gap):
            return False
        if self.within is not None:
            return gap <= self.within * (1 + 1e-9)
        if gap > 10.0**-self.places and gap > abs(true) * 10.0 ** (1 - self.digits):
            return False  # Too far for any rounding. A diagnosis tries hundreds of such values, so it ends here.
        if given == 0 or abs(true) <= _NOISE:
            return False
        return (
            is_rounding(given, true, self.digits - 1 - math.floor(math.log10(abs(true))))
            or f"{given:.{self.digits}g}" == f"{true:.{self.digits}g}"
            or is_rounding(given, true, max(self.places, places(given)))
        )

    def may_agree(self, given: float, true: Floats) -> Bools:
        """Narrow many true values down to the few that are worth asking `agrees` about. Only finite ones can be.

        The reach is twice that of `agrees`, so that no value at its very bound is lost.
        """
        by_rounding = np.maximum(10.0**-self.places, np.abs(true) * 10.0 ** (1 - self.digits))
        is_near: Bools = np.abs(true - given) <= 2 * (by_rounding if self.within is None else self.within) + _NOISE
        return is_near

    def margin(self, given: float) -> float:
        """Say how far the true value may lie from this one, if it was rounded as far as is allowed."""
        if self.within is not None:
            return self.within + 1e-9
        decimals = (
            min(self.places, self.digits - 1 - math.floor(math.log10(abs(given))))
            if 0 < abs(given) < 1
            else self.places
        )
        return 0.5 * 10.0**-decimals + 1e-9

    def describe(self) -> str:
        if self.within is not None:
            return f"Counts must be exact. Any other number must be within {in_full(self.within)} of the true value."
        return (
            f"Counts must be exact. Any other number must agree to {self.digits} significant digits, or be the true "
            f"value rounded to {self.places} or more decimals (but never rounded to 0)."
        )
