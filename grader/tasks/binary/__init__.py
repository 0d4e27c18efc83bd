"""Binary classification: one sort per split, the metrics and rules that read it, and known mistakes."""
