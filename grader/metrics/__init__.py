"""One sort per split, and the metrics and rules that read it."""
