"""Seeded data that is the same on every machine and with every numpy."""
