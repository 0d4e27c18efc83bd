"""Reads the files that an assignment asks for, from among those handed in."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from grader.model.data import Floats
from grader.model.errors import UnreadableError
from grader.model.report import Finding
from grader.model.submission import File, Submission
from grader.model.text import excerpt, listed, printable
from grader.reading import formats, limits
from grader.reading.answers import Answers, Form, is_template, names_a_question, read_json
from grader.reading.files import base_name, decode, is_guessed, read, unpack
from grader.reading.finding_files import WantedFile, find_file
from grader.reading.written import read_markdown

if TYPE_CHECKING:
    from grader.reading.predictions import Request

ANSWERS, WRITTEN = "answers.json", "answers.md"
WRITTEN_FILE = WantedFile(WRITTEN, limits.ANSWERS_BYTES, lambda content: not content.strip(), lambda _: True)


@dataclass
class HandedIn:
    answers: Answers = field(default_factory=Answers)
    predictions: dict[str, dict[str, Floats]] = field(default_factory=dict)
    """The score columns of each usable file, under the name that the assignment gives it."""
    hashes: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    anything_read: bool = False
    answers_failed: bool = False


class _Reader:
    def __init__(self, submission: Submission, form: Form, names: list[str], supplied: Collection[str]) -> None:
        self.work, self.form, self.names, self.supplied = HandedIn(), form, names, supplied
        self.files: list[File] = unpack(submission.files, self.work.findings)

    def take(self, wanted: WantedFile, use: Callable[[bytes, str], None]) -> bool:
        """Find a file and pass its bytes and name to `use`. Tell whether there was any, usable or not."""
        findings, name = self.work.findings, None
        try:
            file, passed_over = find_file(wanted, self.files, self.names, self.supplied)
            if file is None:
                return False
            name = file.name
            content = read(file, wanted.limit)
            self.work.hashes[wanted.name] = hashlib.sha256(content).hexdigest()
            if base_name(name) != wanted.name:
                findings.append(Finding(code="renamed-file", message=f"Read as {wanted.name}.", file=printable(name)))
            if passed_over:
                others = listed((excerpt(other.name, 80) for other in passed_over), most=5)
                message = f"This file was read, and not {others}. If that is your work, hand it in as {wanted.name}."
                findings.append(Finding(code="passed-over", message=message, file=printable(name)))
            use(content, name)
        except UnreadableError as error:
            findings.append(Finding.of(error, name))
            self.work.answers_failed |= wanted.name == ANSWERS
        return True

    def _use_answers(self, parse: Callable[[str, Form, Answers, str], None], content: bytes, name: str) -> None:
        text, encoding = decode(content)
        if is_guessed(encoding):
            message = "This is not UTF-8, so its letters were taken to be Western European. Others will be garbled."
            self.work.answers.note("encoding", message, "", name)
        parse(text, self.form, self.work.answers, name)
        self.work.anything_read |= bool(self.form.blanks)

    def take_answers(self) -> bool:
        """Read `answers.json` and `answers.md`, and tell whether what is needed of them is there."""
        wanted = WantedFile(
            ANSWERS,
            limits.ANSWERS_BYTES,
            lambda content: is_template(decode(content)[0]),
            lambda content: names_a_question(decode(content)[0], self.form),
        )
        has_json = self.take(wanted, partial(self._use_answers, read_json))
        has_markdown = self.take(WRITTEN_FILE, partial(self._use_answers, read_markdown))
        self.work.findings += self.work.answers.findings
        return has_json or (has_markdown and len(self.form.written) == len(self.form.blanks))

    def take_predictions(self, request: "Request") -> bool:
        from grader.reading import predictions  # Loads pyarrow, which answers alone do not need.

        def use(content: bytes, name: str) -> None:
            if (columns := predictions.read_predictions(content, request, name, self.work.findings)) is not None:
                self.work.predictions[request.file] = columns
                self.work.anything_read = True

        is_blank, fits = (partial(test, request=request) for test in (predictions.is_template, predictions.fits))
        return self.take(WantedFile(request.file, limits.TABLE_BYTES, is_blank, fits), use)

    def report_absent(self, absent: list[str]) -> None:
        names = [file.name for file in self.files]
        seen = listed((excerpt(name, 60) for name in names), most=5) or "no files"
        hint = formats.hint_by_name(names) or "Hand in the files that the handout names."
        message = f"There is no {listed(absent, 'or')}. Found {seen}."
        self.work.findings.append(Finding(code="missing-file", message=message, hint=hint))


def read_submission(
    submission: Submission, form: Form, requests: Sequence["Request"], supplied: Collection[str]
) -> HandedIn:
    """Read all that can be read. `supplied` names the assignment's own data files, which students hand back."""
    reader = _Reader(submission, form, [ANSWERS, *(request.file for request in requests)], supplied)
    # Where there is nothing to fill in, answers.json may still say whose variant this is.
    reads_answers = form.blanks or not requests or any(base_name(file.name) == ANSWERS for file in reader.files)
    absent = [ANSWERS] if reads_answers and not reader.take_answers() else []
    absent += [request.file for request in requests if not reader.take_predictions(request)]
    if absent:
        reader.report_absent(absent)
    return reader.work
