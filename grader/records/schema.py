"""The base of every file format."""

from pydantic import BaseModel, ConfigDict


class Schema(BaseModel):
    """Immutable, and strict about unknown keys so that a typo fails before anyone is marked."""

    # Validators are built on first use: a self-check needs few of them, and start-up time is most of its cost.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)
