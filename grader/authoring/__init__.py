"""Scaffolds, verifies and releases assignments. The only layer that uses scikit-learn."""
