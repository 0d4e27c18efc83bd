"""Loads and cross-checks an assignment, its rubric and its fixtures."""
