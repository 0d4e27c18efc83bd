"""Canvas has no autograder hook, so submissions are pulled and marks pushed through its API."""
