"""Moodle: its download and worksheet, and the hook for its VPL plugin."""
