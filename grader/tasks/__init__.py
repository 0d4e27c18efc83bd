"""One package per task: what its labels, predictions, metrics and mistakes mean."""
