"""Gradescope: its export, and its autograder hook."""
