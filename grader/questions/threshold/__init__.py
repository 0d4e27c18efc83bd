"""The kind `threshold`."""
