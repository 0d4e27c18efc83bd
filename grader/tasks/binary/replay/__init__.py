"""Where a threshold came from, found by replaying the searches that people write."""
