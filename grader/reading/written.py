"""Reads `answers.md`: written answers, each under a heading that names its question."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import partial
from itertools import islice
from typing import NamedTuple

from grader.reading import limits
from grader.reading.answers import AnswerForm, Answers
from grader.reading.names import Names, ambiguous_name, choose
from grader.records.errors import UnreadableError
from grader.records.text import excerpt, listed

_HASHES = re.compile(r" {0,3}(#{1,6})(?!#)\s*(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})\s*")
_BOLD = re.compile(r"(\*\*|__)([^*]+)\1:?\s*")
_FENCE = re.compile(r" {0,3}(```|~~~)[^`]*")
_LEAD = re.compile(r"(?:question|answer(?: to)?|exercise|problem|task|part|q)(?![^\W\d_])[\s.:#-]*", re.IGNORECASE)
_NUMBERING = re.compile(r"\(?\d+(?:\.\d+)*[a-z]?[\s.:)\-–—]+")
_PART_END = re.compile(r"[:(,]|\s[-–—]\s|[.)]\s")
_LONGEST_NAME = 300
_BOLD_LEVEL = 7


class Heading(NamedTuple):
    line: int
    end: int
    """The first line after it."""
    level: int
    text: str


def _unstyled(heading: str) -> str:
    return re.sub(r"[*`]", "", heading).strip("#_ \t")


def _code_lines(lines: Sequence[str], form: AnswerForm) -> set[int]:
    """Find the blocks of code, whose comments are no headings. One that is never closed ends at the next answer."""
    asked_for = {f"## {question}" for question in form.written}
    code: set[int] = set()
    start = None
    for number, line in enumerate(lines):
        if line.strip() in asked_for:
            start = None
        elif _FENCE.fullmatch(line):
            code.update(() if start is None else range(start, number + 1))
            start = number if start is None else None
    return code


def _headings(lines: Sequence[str], form: AnswerForm) -> Iterator[Heading]:
    code = _code_lines(lines, form)
    for number, line in enumerate(lines):
        if number in code or not line.strip():
            continue
        below = lines[number + 1] if number + 1 < len(lines) else ""
        if hashes := _HASHES.match(line):
            yield Heading(number, number + 1, len(hashes[1]), _unstyled(hashes[2]))
        elif _UNDERLINE.fullmatch(below) and not (number and lines[number - 1].strip()):
            yield Heading(number, number + 2, 1 if "=" in below else 2, _unstyled(line))
        elif bold := _BOLD.fullmatch(line):
            yield Heading(number, number + 1, _BOLD_LEVEL, _unstyled(bold[2]))


class Closeness(IntEnum):
    """The ways in which a heading can name a question, in the order of preference."""

    EXACT = 0
    EQUIVALENT = 1
    DECORATED = 2
    """As in "Question 2: why (3 points)"."""
    TITLE = 3
    FIRST_WORD = 4


class Claim(NamedTuple):
    heading: Heading
    question: str
    closeness: Closeness


def _ranks(text: str, form: AnswerForm) -> list[list[str]]:
    """List the questions that a heading could name, for each degree of closeness."""
    unled = text[lead.end() :] if (lead := _LEAD.match(text)) else text
    unnumbered = unled[numbering.end() :] if (numbering := _NUMBERING.match(unled)) else unled
    # "Question 2: why" may name the question 2, q2 or why.
    wordings = [text, unled, unnumbered, f"q{unled}" if lead else text]
    parts = [_PART_END.split(wording, maxsplit=1)[0].strip() for wording in wordings]
    first_words = [wording.split()[0] for wording in wordings if wording.split()]

    def named(words: list[str], names: Names = form.questions) -> list[str]:
        return list(dict.fromkeys(name for word in words if word for name in names.closest(word)))

    exact = form.questions.ranks(text)[0]
    return [exact, named([text]), named(parts), named([*wordings, *parts], form.titles), named(first_words)]


def _claims(headings: Sequence[Heading], form: AnswerForm, answers: Answers, file: str) -> Iterator[Claim]:
    for heading in headings:
        ranks = _ranks(heading.text[:_LONGEST_NAME], form)
        try:
            question = choose(ranks, partial(ambiguous_name, heading.text))
        except UnreadableError as error:
            answers.note(error.code, error.message, "Head each answer with its id alone.", file, heading.line + 1)
            continue
        if question is not None:
            yield Claim(heading, question, next(closeness for closeness in Closeness if ranks[closeness]))


def _starts_an_answer(claim: Claim, current: Claim | None, rivals: Sequence[Claim]) -> bool:
    """Tell a heading that starts an answer from the student's own. `rivals` are the others for the same question."""
    level, closeness = claim.heading.level, claim.closeness
    if closeness == Closeness.FIRST_WORD and (level == _BOLD_LEVEL or any(r.closeness < closeness for r in rivals)):
        return False
    if current is None:
        return True
    if level <= current.heading.level:
        return not any(rival.closeness < closeness and rival.heading.level <= level for rival in rivals)
    # A deeper heading belongs to the answer above it, unless it is the only one to bear a question's id.
    has_own_heading = any(r.heading.level < level and r.closeness < Closeness.FIRST_WORD for r in rivals)
    return closeness <= Closeness.EQUIVALENT and claim.question != current.question and not has_own_heading


def _text(claim: Claim, body: Sequence[str]) -> str:
    """Give an answer. It may begin in the heading itself, as in "## why: Because it is rare."."""
    text, heading = "\n".join(body), claim.heading.text
    has_more = claim.closeness in (Closeness.DECORATED, Closeness.FIRST_WORD) and len(heading.split()) > 2
    is_sentence = heading.endswith((".", "!")) or (not text.strip() and len(heading.split()) > 5)
    return f"{heading}\n{text}" if has_more and is_sentence else text


def read_markdown(text: str, form: AnswerForm, answers: Answers, file: str) -> None:
    lines, written = re.split(r"\r\n?|\n", text), form.written
    headings = list(islice(_headings(lines, form), limits.HEADINGS + 1))
    limits.enforce(len(headings), limits.HEADINGS, "headings")
    claims = list(_claims(headings, form, answers, file))
    starts: list[Claim] = []
    for claim in (claim for claim in claims if claim.question in written):
        rivals = [other for other in claims if other.question == claim.question and other is not claim]
        if _starts_an_answer(claim, starts[-1] if starts else None, rivals):
            starts.append(claim)
    ends = [claim.heading.line for claim in starts[1:]] + [len(lines)]
    for claim, end in zip(starts, ends, strict=False):
        ((name, blank),) = form.blanks[claim.question].items()
        answers.put(claim.question, name, _text(claim, lines[claim.heading.end : end]), blank, file)
    top_level = starts[0].heading.level if starts else _BOLD_LEVEL
    for heading, question, closeness in claims:
        is_misplaced = question in form.blanks and question not in written and not answers.values.get(question)
        if is_misplaced and heading.level <= top_level and closeness < Closeness.FIRST_WORD:
            message = f"{question} is not a written answer."
            answers.note("not-prose", message, "Answer it in answers.json.", file, heading.line + 1)
    if blank_questions := [question for question in written if not answers.values.get(question)]:
        used = [claim.heading for claim in starts]
        _note_unplaced(lines, [h for h in headings if h not in used], used, blank_questions, answers, file)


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
    if above or any(heading.line > first for heading in others):
        for question in blank_questions:
            answers.unplaced_within.setdefault(question, []).append(f"text in {excerpt(file, 80)}")
    for heading in others:
        if heading.line > first:
            message = f"The heading {excerpt(heading.text)} was read as part of the answer above it."
            answers.note("unplaced-text", message, hint, file, heading.line + 1)
            break
