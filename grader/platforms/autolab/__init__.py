"""Autolab: its autograder hook."""
