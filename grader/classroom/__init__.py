"""A whole class: downloads, markers, gradebooks and analysis."""
