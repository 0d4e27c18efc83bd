"""One package per platform, with all that the grader knows of it. These are the only lists of platforms."""

DOWNLOADS = ("gradescope", "moodle", "blackboard", "brightspace", "canvas", "plain")
"""Each has a module `download` with a `PLATFORM`. The most distinctive layouts come first."""

HOOKS = {
    "gradescope": "gradescope.hook",
    "prairielearn": "prairielearn.hook",
    "autolab": "autolab.hook",
    "moodle-vpl": "moodle.vpl_hook",
    "github": "github.hook",
}
"""Each of these modules has an `ADAPTER`."""
