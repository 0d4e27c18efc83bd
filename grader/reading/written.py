"""Reads `answers.md`: written answers, each under a heading that names its question."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.model.errors import UnreadableError
from grader.model.text import excerpt, listed
from grader.reading.answers import Answers, Form
from grader.reading.names import ambiguous_name, choose, name_key

_HASHES = re.compile(r" {0,3}(#{1,6})(?!#)\s*(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})\s*")
_BOLD = re.compile(r"(\*\*|__)([^*]+)\1:?\s*")
_FENCE = re.compile(r" {0,3}(```|~~~)[^`]*")
_LEAD = re.compile(r"(?:question|answer(?: to)?|exercise|problem|task|part|q)(?![^\W\d_])[\s.:#-]*", re.IGNORECASE)
_NUMBERING = re.compile(r"\(?\d+(?:\.\d+)*[a-z]?[\s.:)\-–—]+")
_PART_END = re.compile(r"[:(,]|\s[-–—]\s|[.)]\s")
_LONGEST_HEADING = 300
_BOLD_LEVEL = 7


class Heading(NamedTuple):
    line: int
    end: int
    """The first line after it."""
    level: int
    text: str


def _unstyled(heading: str) -> str:
    return re.sub(r"[*`]", "", heading).strip("#_ \t")


def _headings(lines: Sequence[str]) -> Iterator[Heading]:
    """List the headings. A comment in a block of code is none."""
    fences = [number for number, line in enumerate(lines) if _FENCE.fullmatch(line)]
    # A block that is never closed must not swallow the answers after it.
    code = {line for start, end in zip(fences[::2], fences[1::2], strict=False) for line in range(start, end + 1)}
    for number, line in enumerate(lines):
        if number in code or not line.strip() or len(line) > _LONGEST_HEADING:
            continue
        below = lines[number + 1] if number + 1 < len(lines) else ""
        if hashes := _HASHES.match(line):
            yield Heading(number, number + 1, len(hashes[1]), _unstyled(hashes[2]))
        elif _UNDERLINE.fullmatch(below) and not (number and lines[number - 1].strip()):
            yield Heading(number, number + 2, 1 if "=" in below else 2, _unstyled(line))
        elif bold := _BOLD.fullmatch(line):
            yield Heading(number, number + 1, _BOLD_LEVEL, _unstyled(bold[2]))


def _ranks(text: str, form: Form) -> list[list[str]]:
    """List the questions that a heading could name, from the closest way of naming one to the loosest."""
    unled = text[lead.end() :] if (lead := _LEAD.match(text)) else text
    unnumbered = unled[numbering.end() :] if (numbering := _NUMBERING.match(unled)) else unled
    # "Question 2: why (3 points)" may name the question 2, q2 or why.
    forms = [text, unled, unnumbered, f"q{unled}" if lead else text]
    parts = [_PART_END.split(form_of_it, maxsplit=1)[0].strip() for form_of_it in forms]
    first_words = [form_of_it.split()[0] for form_of_it in forms if form_of_it.split()]

    def named(words: list[str]) -> list[str]:
        found = (next(filter(None, form.questions.ranks(word)), []) for word in words if word)
        return list(dict.fromkeys(name for names in found for name in names))

    keys = set(map(name_key, (*forms, *parts)))
    titled = [name for name, title in form.titles.items() if title and name_key(title) in keys]
    return [form.questions.ranks(text)[0], named([text]), named(parts), titled, named(first_words)]


def _claims(headings: Sequence[Heading], form: Form, answers: Answers, file: str) -> dict[Heading, str]:
    """Give each question the headings that name it most closely. Any other is the student's own, within an answer."""
    named: dict[Heading, tuple[int, str]] = {}
    for heading in headings:
        ranks = _ranks(heading.text, form)
        try:
            question = choose(ranks, lambda names, text=heading.text: ambiguous_name(text, names))  # type: ignore[misc]
        except UnreadableError as error:
            answers.note(error.code, error.message, "Head each answer with its id alone.", file, heading.line + 1)
            continue
        if question is not None:
            named[heading] = next(rank for rank, names in enumerate(ranks) if names), question
    closest: dict[str, int] = {}
    for rank, question in named.values():
        closest[question] = min(rank, closest.get(question, rank))
    return {heading: question for heading, (rank, question) in named.items() if rank == closest[question]}


def read_markdown(text: str, form: Form, answers: Answers, file: str) -> None:
    lines = re.split(r"\r\n?|\n", text)
    headings, written = list(_headings(lines)), form.written
    claims = _claims(headings, form, answers, file)
    starts = [heading for heading, question in claims.items() if question in written]
    ends = [heading.line for heading in starts[1:]] + [len(lines)]
    for heading, end in zip(starts, ends, strict=False):
        ((name, blank),) = form.blanks[claims[heading]].items()
        answers.put(claims[heading], name, "\n".join(lines[heading.end : end]), blank, file)
    for heading, question in claims.items():
        if (
            question in form.blanks
            and question not in written
            and not answers.values.get(question)
            and (not starts or heading.level <= starts[0].level)
        ):
            message = f"{question} is not a written answer."
            answers.note("not-prose", message, "Answer it in answers.json.", file, heading.line + 1)
    if blank_questions := [question for question in written if not answers.values.get(question)]:
        _note_unplaced(lines, [h for h in headings if h not in claims], starts, blank_questions, answers, file)


def _note_unplaced(
    lines: Sequence[str],
    others: Sequence[Heading],
    starts: Sequence[Heading],
    blank_questions: Sequence[str],
    answers: Answers,
    file: str,
) -> None:
    """Point to text that may have been meant for a question that is still blank."""
    hint = f"Nothing was found for {listed(blank_questions, most=5)}. Head an answer like this: ## {blank_questions[0]}"
    first, heading_lines = starts[0].line if starts else len(lines), {heading.line for heading in others}
    above = [number for number in range(first) if lines[number].strip() and number not in heading_lines]
    if above:
        message = f"{excerpt(lines[above[0]].strip())} is under no written question's heading, so it was not read."
        answers.note("unplaced-text", message, hint, file, above[0] + 1)
    for heading in others:
        if heading.line > first:
            message = f"The heading {excerpt(heading.text)} was read as part of the answer above it."
            answers.note("unplaced-text", message, hint, file, heading.line + 1)
            break
