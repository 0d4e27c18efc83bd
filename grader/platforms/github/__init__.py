"""GitHub Actions: a self-check on each push."""
