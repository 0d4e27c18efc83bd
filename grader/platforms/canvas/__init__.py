"""Canvas: its download and gradebook, and its API, since it has no autograder hook."""
