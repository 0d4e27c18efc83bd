"""Known mistakes, recognised by recomputing the answer as each would have it."""
