"""Measurements behind the docs. Run each as `python -m benchmarks.<name>` from the checkout."""
