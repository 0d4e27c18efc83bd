"""The records that every other layer passes around."""
