"""PrairieLearn: its external grader."""
