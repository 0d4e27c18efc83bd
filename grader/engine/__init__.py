"""Marks one submission, and cuts the report down for its audience."""
