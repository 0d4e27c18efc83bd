"""Brightspace: its download and grade export."""
