"""The closing words of a run: how it went, and what to do next."""

import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from grader.classroom.attention import HEADINGS
from grader.classroom.batch import Options, Run
from grader.model.text import counted, listed, points
from grader.render.terminal import Line


def overview(run: Run) -> Iterator[Line]:
    tally, totals = run.tally, run.tally.analysis.totals
    source = "" if run.platform == "plain" else f" from {run.platform.capitalize()}"
    statuses = ", ".join(f"{count:,} {status}" for status, count in tally.statuses.items())
    yield Line(f"{tally.plan.id}: {counted(len(tally.rows), 'student')}{source} ({statuses})", "bold")
    if totals:
        spread = f"from {points(min(totals))} to {points(max(totals))}"
        yield Line(
            f"Median {points(statistics.median(totals))} of "
            f"{points(tally.plan.max_score)}{' so far' * bool(tally.waiting)}, {spread}."
        )
    for topic, count in Counter(concern.topic for concern in tally.concerns).items():
        who = list(dict.fromkeys(concern.who for concern in tally.concerns if concern.topic == topic and concern.who))
        yield Line(f"{HEADINGS[topic]}: {count:,}" + (f" ({listed(who, most=3)})" if who else ""), "yellow")


def next_steps(run: Run, out: Path, options: Options) -> Iterator[Line]:
    tally, steps = run.tally, []
    if run.moved is not None:
        yield Line(
            f"{counted(run.moved, 'student')} moved since the last run"
            + (f": see {out / 'changes.csv'}." if run.moved else ".")
        )
    if tally.concerns or options.pages:
        steps.append(f"Look at {out / ('class.html' if options.pages else 'attention.csv')}.")
    if tally.waiting:
        steps.append(f"Mark {counted(tally.waiting, 'written answer')} in {out / 'marks.csv'}, and run this again.")
    if run.gradebook:
        steps.append(f"Upload {out / run.gradebook[0]}, which holds {counted(run.gradebook[1], 'mark')}.")
    else:
        steps.append(f"The marks are in {out / 'grades.csv'}. With --roster, your gradebook's export is filled in too.")
    if options.pages:
        safety = (
            "They hold hints only."
            if options.hints_only
            else "They show the answers: while anyone has an extension, use --hints-only."
        )
        steps.append(f"Return the pages in {out / 'feedback'}. {safety}")
    yield from (Line(), Line("Next", "bold"))
    yield from (Line(f"{number}. {step}") for number, step in enumerate(steps, 1))
