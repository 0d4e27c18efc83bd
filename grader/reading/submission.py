"""Finds the files that an assignment asks for among those handed in, and reads them."""

import hashlib
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from grader.model.data import Floats
from grader.model.errors import UnreadableError
from grader.model.report import Finding
from grader.model.submission import File, Submission
from grader.model.text import excerpt, listed, printable, squash
from grader.reading import limits
from grader.reading.answers import Answers, Form, is_template, read_json, read_markdown
from grader.reading.files import base_name, decode, read, unpack

if TYPE_CHECKING:
    from grader.reading.predictions import Request

ANSWERS, WRITTEN = "answers.json", "answers.md"
_TYPES = {"json": "json", "md": "md", "markdown": "md", "csv": "table", "tsv": "table", "xlsx": "table", "xls": "table"}
_SUPPLIED_FOLDERS = {"data", "fixtures"}
_MOST_CANDIDATES = 10


@dataclass
class HandedIn:
    answers: Answers = field(default_factory=Answers)
    predictions: dict[str, dict[str, Floats]] = field(default_factory=dict)
    """The score columns of each usable file, under the name that the assignment gives it."""
    hashes: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    anything_read: bool = False
    answers_failed: bool = False


@lru_cache(maxsize=1024)
def _stem_and_type(name: str) -> tuple[str, str | None]:
    """Split a name, seeing through the `.txt` that Notepad adds."""
    stem, _, extension = base_name(name).lower().rpartition(".")
    if extension == "txt":
        inner_stem, inner_type = _stem_and_type(re.sub(r"( \(\d+\)|-\d+)$", "", stem))
        return (inner_stem, inner_type) if inner_type else (squash(stem), "txt")
    return squash(stem), _TYPES.get(extension)


def _candidates(
    wanted: str, files: Sequence[File], others: Collection[str], supplied: Collection[str]
) -> list[list[File]]:
    """List the files that could be the wanted one, by rank: its name and its copies', names that hold it, its type."""
    stem, kind = _stem_and_type(wanted)
    rivals = [_stem_and_type(other)[0] for other in others if other != wanted and _stem_and_type(other)[1] == kind]
    ranks: list[list[File]] = [[], [], []]
    for file in files:
        its_stem, its_type = _stem_and_type(file.name)
        if its_type != kind and (its_type != "txt" or kind == "md"):
            continue
        if base_name(file.name) in supplied or any(rival in its_stem and rival not in stem for rival in rivals):
            continue
        if its_stem.removeprefix("copyof").startswith(stem):
            ranks[0].append(file)
        elif stem.removesuffix("s") in its_stem:
            ranks[1].append(file)
        elif its_type == kind != "md" and _SUPPLIED_FOLDERS.isdisjoint(file.name.split("/")[:-1]):
            ranks[2].append(file)
    return ranks


def _real(files: list[File], limit: int, is_blank: Callable[[bytes], bool]) -> list[File]:
    """Count copies once, and leave out untouched templates."""
    if len(files) > _MOST_CANDIDATES:
        return files
    distinct: dict[bytes, File] = {}
    for file in files:
        if not is_blank(content := read(file, limit)):
            distinct.setdefault(hashlib.sha256(content).digest(), file)
    return list(distinct.values())


def _choose(wanted: str, ranks: list[list[File]], limit: int, is_blank: Callable[[bytes], bool]) -> File:
    """Take the one real file of the best rank that has any."""
    everything = [file for rank in ranks for file in rank]
    if len(everything) == 1:
        return everything[0]
    real = next(filter(None, (_real(rank, limit, is_blank) for rank in ranks)), everything[:1])
    if len(real) > 1:
        message = f"{listed((excerpt(file.name, 80) for file in real), most=5)} could each be {wanted}."
        raise UnreadableError("several-files", message, "The grader does not pick between them. Hand in only one.")
    return real[0]


def read_submission(
    submission: Submission, form: Form, requests: Sequence["Request"], supplied: Collection[str]
) -> HandedIn:
    """Read all that can be read. `supplied` names the assignment's own data files, which students hand back."""
    work = HandedIn()
    files = unpack(submission.files, work.findings)
    names = [ANSWERS, *(request.file for request in requests)]

    def take(wanted: str, limit: int, is_blank: Callable[[bytes], bool], use: Callable[[bytes, str], None]) -> bool:
        candidates, name = _candidates(wanted, files, names, supplied), None
        if not any(candidates):
            return False
        try:
            file = _choose(wanted, candidates, limit, is_blank)
            name = file.name
            content = read(file, limit)
            work.hashes[wanted] = hashlib.sha256(content).hexdigest()
            if base_name(name) != wanted:
                work.findings.append(Finding(code="renamed-file", message=f"Read as {wanted}.", file=printable(name)))
            if file in candidates[0] and candidates[1]:
                others = listed((excerpt(other.name, 80) for other in candidates[1]), most=5)
                message = f"This file was read, and not {others}. If that is your work, call it {wanted}."
                work.findings.append(Finding(code="passed-over", message=message, file=printable(name)))
            use(content, name)
        except UnreadableError as error:
            work.findings.append(Finding.of(error, name))
            work.answers_failed |= wanted == ANSWERS
        return True

    def use_answers(parse: Callable[[str, Form, Answers, str], None], content: bytes, name: str) -> None:
        parse(decode(content)[0], form, work.answers, name)
        work.anything_read |= bool(form.blanks)

    absent = []
    if form.blanks or not requests or any(base_name(file.name) == ANSWERS for file in files):
        if not take(
            ANSWERS, limits.ANSWERS_BYTES, lambda c: is_template(decode(c)[0]), partial(use_answers, read_json)
        ):
            absent.append(ANSWERS)
        wrote = take(
            WRITTEN, limits.ANSWERS_BYTES, lambda content: not content.strip(), partial(use_answers, read_markdown)
        )
        if wrote and all(blank.is_prose for blanks in form.blanks.values() for blank in blanks.values()):
            absent.clear()
        work.findings += work.answers.findings
    for request in requests:
        from grader.reading import predictions  # Loads pyarrow, which answers alone do not need.

        def use_predictions(content: bytes, name: str, request: "Request" = request) -> None:
            if (columns := predictions.read_predictions(content, request, name, work.findings)) is not None:
                work.predictions[request.file] = columns
                work.anything_read = True

        if not take(
            request.file, limits.TABLE_BYTES, partial(predictions.is_template, request=request), use_predictions
        ):
            absent.append(request.file)
    if absent:
        seen = listed((excerpt(file.name, 60) for file in files), most=5) or "no files"
        message, hint = (
            f"There is no {listed(absent, 'or')}. Found {seen}.",
            "Hand in the files that the handout names.",
        )
        work.findings.append(Finding(code="missing-file", message=message, hint=hint))
    return work
