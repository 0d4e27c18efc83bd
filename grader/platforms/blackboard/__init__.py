"""Blackboard: its download and Grade Center."""
