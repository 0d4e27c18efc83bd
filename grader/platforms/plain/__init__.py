"""No platform: a folder of submissions, and any list of ids."""
