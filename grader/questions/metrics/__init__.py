"""The kind `metrics`."""
