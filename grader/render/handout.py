"""The handout: the author's prompts, and beside each exactly what the grader will mark."""

from collections.abc import Iterator, Sequence

from grader.course.assignment import Assignment
from grader.course.sources import Source
from grader.reading.names import Names
from grader.records.data import WHOLE
from grader.records.text import listed, points
from grader.tasks.registry import TASKS


def _table(rows: Sequence[Sequence[object]]) -> str:
    lines: list[Sequence[object]] = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _file_data(source: Source, folder: str) -> Iterator[str]:
    spec, data = source.spec, source.dataset
    headings = Names(dict.fromkeys(data.header, ()))
    label, split_column, score = map(headings.find, (spec.columns.label, spec.columns.split, spec.columns.score))
    yield (
        f"`{folder}/{data.name}.csv` has the columns {listed((f'`{name}`' for name in data.header), most=40)}. "
        "The label is "
        f"`{label}`: {TASKS[data.task].describe_labels(data)}"
    )
    if WHOLE not in data.splits:
        rows = [
            [split, f"{len(rows):,}", "withheld" if split in data.sealed else "given"]
            for split, rows in data.splits.items()
        ]
        yield _table([[split_column, "rows", "labels"], *rows])
    if "score" in data.scores and score != "score":
        yield f"The scores are in the column `{score}`."
    if spec.sealed_columns:
        yield (
            f"{listed(f'`{name}`' for name in spec.sealed_columns)}: "
            "known only after the outcome, so not for use as a feature."
        )
    if data.predictions:
        yield TASKS[data.task].describe_predictions(data)


def _data(source: Source, folder: str) -> Iterator[str]:
    spec, words = source.spec, source.spec.words
    yield f"### Data: `{source.dataset.name}`"
    yield spec.description.strip()
    if given := spec.given:
        yield (
            f"Of {given.rows:,} {words.rows}, {given.positives:,} are {words.positive} and the rest {words.negative}. "
            f"The number that get an alert is {given.alerts:,}, and {given.caught:,} of those are {words.positive}."
        )
    elif cells := spec.counts:
        yield _table(
            [
                [words.rows, "alert", "no alert"],
                [words.positive, cells.tp, cells.fn],
                [words.negative, cells.fp, cells.tn],
            ]
        )
    elif spec.labels:
        columns: dict[str, Sequence[object]] = {"split": [*spec.splits]} if spec.splits else {}
        columns |= {f"label (1 = {words.positive})": [*spec.labels]} | {
            name: [*scores] for name, scores in spec.inline_scores.items()
        }
        yield _table([list(columns), *zip(*columns.values(), strict=True)])
    else:
        yield from _file_data(source, folder)


def handout(assignment: Assignment, data_folder: str, wheel: str | None = None) -> str:
    definition = assignment.definition
    files = assignment.wanted_files
    blocks = [f"# {definition.spec.title}", definition.spec.intro.strip(), "## How to answer"]
    blocks.append(
        f"Fill in and hand in {listed(f'`{name}`' for name in files)}. "
        f"To check your work, run `grader check {definition.id}` "
        f"in this folder, as often as you like. There are {points(definition.max_score)} points."
    )
    if wheel:
        blocks.append(
            f"Install the grader first with `pip install {wheel}`, or work in `starter.ipynb`, which does so."
        )
    if assignment.form.blanks:
        blocks.append(
            f'Replace each `"?"` with your answer. {definition.rubric.tolerance.describe()} Give ratios as '
            'fractions, not percentages. For a value that does not exist, such as 0/0, write `"undefined"`.'
        )
    shown: set[str] = set()
    for name, question in definition.questions.items():
        context = assignment.contexts[name]
        worth = points(context.rubric_entry.points)
        unit = ("bonus " if context.rubric_entry.bonus else "") + ("point" if worth == "1" else "points")
        blocks.append(f"## {name}{': ' if question.title else ''}{question.title} ({worth} {unit})")
        blocks += [question.prompt.strip(), *question.instructions(context)]
        blocks.append(tolerance.describe() if (tolerance := context.rubric_entry.own_tolerance()) else "")
        if (data := question.data_name) and data not in shown:
            shown.add(data)
            if assignment.sources[data].table is None:
                blocks += _data(assignment.sources[data], data_folder)
    top = blocks.index("## How to answer")
    # Files, and small tables that only a prompt speaks of, come before the questions.
    early = [source for name, source in assignment.sources.items() if source.table is not None or name not in shown]
    blocks[top:top] = [block for source in early for block in _data(source, data_folder)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def handout_page(title: str, markdown: str) -> str:
    from markdown_it import MarkdownIt  # Loads a Markdown parser, which many runs do not need.
    from markupsafe import Markup

    from grader.render import html  # Loads Jinja, which many runs do not need.

    body = MarkdownIt("js-default").render(markdown)  # This preset escapes raw HTML.
    return html.page(title, html.style() + Markup(f'<div class="grader">{body}</div>'))
