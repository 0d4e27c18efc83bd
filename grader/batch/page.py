"""`class.html`: the staff's page about a whole class."""

import statistics
from itertools import groupby
from urllib.parse import quote

from grader.batch.tally import Tally
from grader.classroom.attention import HEADINGS, by_urgency
from grader.metrics.definitions import METRICS
from grader.render import html

# Longer lists are cut, and say where the rest is, so that the page stays quick with 10,000 students.
MOST_CONCERNS, MOST_LEADERS, MOST_STUDENTS = 200, 50, 1000


def class_page(tally: Tally) -> str:
    plan, totals = tally.plan, tally.analysis.totals
    body = html.fragment(
        "class.html",
        plan=plan,
        tally=tally,
        analysis=tally.analysis,
        concerns=[
            (topic, HEADINGS[topic], list(group))
            for topic, group in groupby(by_urgency(tally.concerns), lambda concern: concern.topic)
        ],
        pages={row.person.ids[0]: f"{quote(row.file_name)}.html" for row in tally.rows if row.status != "missing"},
        median=statistics.median(totals) if totals else None,
        metrics=METRICS,
        most={"concerns": MOST_CONCERNS, "leaders": MOST_LEADERS, "students": MOST_STUDENTS},
    )
    return html.page(f"{plan.spec.title}: the class", body)
