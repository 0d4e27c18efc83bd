"""Reads the files that an assignment asks for, from among those handed in."""

import hashlib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from grader.reading import formats, limits
from grader.reading.answers import FIGURE, AnswerForm, Answers, is_template, names_a_question, read_json
from grader.reading.files import ZERO_BYTES, base_name, decode, is_guessed, read, unpack
from grader.reading.finding_files import Found, SeveralFilesError, WantedFile, find_file
from grader.reading.notebook import is_notebook, kept_work
from grader.records.data import Floats
from grader.records.errors import NotAModelError, UnreadableError
from grader.records.figures import Picture
from grader.records.report import Finding
from grader.records.submission import ANSWERS, WRITTEN, File, Submission
from grader.records.text import excerpt, listed, printable

if TYPE_CHECKING:
    from grader.reading.predictions import PredictionsReader

_FROM_THE_RELEASE = re.compile(r"(^|/)(handout\.(md|html)|requirements\.txt)$|\.(whl|toml)$")
_SHORTEN = "Round long lists to 4 decimals, and leave out points that repeat. If that is not enough, tell the staff."
WRITTEN_FILE = WantedFile(WRITTEN, limits.ANSWERS_BYTES, lambda content: not content.strip(), lambda _: True)


@dataclass
class HandedIn:
    answers: Answers = field(default_factory=Answers)
    predictions: dict[str, dict[str, Floats]] = field(default_factory=dict)
    """The score columns of each usable file, under the name that the assignment gives it."""
    refused_scores: dict[str, Floats] = field(default_factory=dict)
    """By file: predictions that are no model's."""
    pictures: dict[str, tuple[Picture, ...]] = field(default_factory=dict)
    """By question: the pages of its figure."""
    hashes: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    anything_read: bool = False
    answers_failed: bool = False
    lacks_a_file: bool = False
    """Whether a wanted file is absent, or could not be read."""
    notebooks: set[str] = field(default_factory=set)
    """Those that kept some work."""
    has_an_idle_notebook: bool = False
    """Whether a wanted file is absent, beside a notebook that may hold the work in its cells."""
    passed_over: dict[str, list[File]] = field(default_factory=dict)
    """By wanted file: the others that could have been it."""
    unread: list[File] = field(default_factory=list)
    """What else the student handed in that a person might read."""
    mended: list[str] = field(default_factory=list)
    """The files that could not be used in stage 1, and can in stage 2."""


def _is_from_the_release(file: File, *, is_alone: bool) -> bool:
    if base_name(file.name) == "starter.ipynb" and not is_alone:
        with suppress(UnreadableError):
            # Jupyter puts "cells" first when it saves, so this is the notebook as it was released.
            return read(file, limits.ANSWERS_BYTES).startswith(b'{\n "nbformat"')
    return bool(_FROM_THE_RELEASE.search(file.name))


def _read_markdown(text: str, form: AnswerForm, answers: Answers, file: str) -> None:
    from grader.reading.written import read_markdown  # Many runs meet no answers.md.

    read_markdown(text, form, answers, file)


def _answers_file(form: AnswerForm) -> WantedFile:
    return WantedFile(
        ANSWERS,
        limits.ANSWERS_BYTES,
        lambda content: is_template(decode(content)[0]),
        lambda content: names_a_question(decode(content)[0], form),
    )


def _predictions_file(reader: "PredictionsReader") -> WantedFile:
    return WantedFile(reader.wanted.file, limits.TABLE_BYTES, reader.is_template, reader.fits)


def _figure_file(name: str, form: AnswerForm) -> WantedFile:
    """Where only one figure is asked for, a lone image will do. A PDF of another name is more likely a write-up."""
    is_the_only = len(form.figures) == 1
    return WantedFile(
        name, limits.PICTURE_BYTES, lambda _: False, lambda content: is_the_only and not content.startswith(b"%PDF")
    )


def _is_as_asked(name: str, wanted: str) -> bool:
    stem = wanted.removesuffix(".png")
    return name in (wanted, f"{stem}.jpg", f"{stem}.jpeg", f"{stem}.pdf")


def _has_work(file: File, wanted: WantedFile) -> bool:
    with suppress(UnreadableError):
        return not wanted.is_blank(read(file, wanted.limit))
    return True


def _differ(one: File, other: File, limit: int) -> bool:
    with suppress(UnreadableError):
        return read(one, limit) != read(other, limit)
    return True


class _Reader:
    def __init__(
        self,
        submission: Submission,
        form: AnswerForm,
        readers: Sequence["PredictionsReader"],
        supplied: Collection[str],
        instead: Mapping[str, File],
    ) -> None:
        self.work, self.form, self.supplied, self.instead = HandedIn(), form, supplied, instead
        self.names = [ANSWERS, *(each.wanted.file for each in readers), *form.figures.values()]
        self.files: list[File] = unpack(submission.files, self.work.findings)
        self.kept = kept_work(self.files, [*self.names, WRITTEN], form)
        self.accounted_for: set[str] = set()

    def _with_notebooks(self, found: Found, wanted: WantedFile) -> Found:
        """A file of its own wins over the copy in a notebook."""
        kept = [file for file in self.kept.files.get(wanted.name, ()) if _has_work(file, wanted)]
        if not kept or found.file is None or not _has_work(found.file, wanted):
            kept = kept or ([] if found.file else self.kept.files.get(wanted.name, []))
            return Found(kept[0], kept[1:], found.alike) if kept else found
        others = [file for file in kept if _differ(file, found.file, wanted.limit)]
        return found._replace(passed_over=[*found.passed_over, *others])

    def find(self, wanted: WantedFile) -> Found:
        if wanted.name in self.instead:
            return Found(self.instead[wanted.name], [], [])
        # A file with an unrelated name is only a guess, which a notebook's copy makes needless.
        search = replace(wanted, fits=lambda _: False) if wanted.name in self.kept.files else wanted
        try:
            found = self._with_notebooks(find_file(search, self.files, self.names, self.supplied), wanted)
        except SeveralFilesError as error:
            self.work.passed_over[wanted.name] = error.candidates
            raise
        self.work.passed_over[wanted.name] = found.passed_over
        self.accounted_for |= {file.name for file in found.alike if file not in found.passed_over}
        return found

    def take(self, wanted: WantedFile, use: Callable[[bytes, str], None]) -> bool:
        """Find a file and pass its bytes and name to `use`. Tell whether there was any, usable or not."""
        findings, name = self.work.findings, None
        try:
            file, passed_over, _ = self.find(wanted)
            if file is None:
                return False
            name = file.name
            if wanted.name == ANSWERS:
                limits.enforce(file.size, wanted.limit, "bytes", _SHORTEN)
            content = read(file, wanted.limit)
            self.work.hashes[wanted.name] = hashlib.sha256(content).hexdigest()
            if not _is_as_asked(base_name(name), wanted.name):
                findings.append(Finding(code="renamed-file", message=f"Read as {wanted.name}.", file=printable(name)))
            if passed_over:
                others = listed((excerpt(other.name, 80) for other in passed_over), most=5)
                message = f"This file was read, and not {others}. If that is your work, hand it in as {wanted.name}."
                findings.append(Finding(code="passed-over", message=message, file=printable(name)))
            self.accounted_for.add(name)
            use(content, name)
        except UnreadableError as error:
            findings.append(Finding.of(error, name))
            self.work.answers_failed |= wanted.name == ANSWERS
            self.work.lacks_a_file = True
            is_junk = error.code == "empty-file" or error.message == ZERO_BYTES
            self.accounted_for -= set() if is_junk else {str(name)}
        return True

    def _use_answers(self, parse: Callable[[str, AnswerForm, Answers, str], None], content: bytes, name: str) -> None:
        text, encoding = decode(content)
        if is_guessed(encoding):
            message = "This is not UTF-8, so its letters were taken to be Western European. Others will be garbled."
            self.work.answers.note("encoding", message, "", name)
        parse(text, self.form, self.work.answers, name)
        self.work.anything_read |= bool(self.form.blanks)

    def take_answers(self) -> bool:
        """Read `answers.json` and `answers.md`, and tell whether what is needed of them is there."""
        has_json = self.take(_answers_file(self.form), partial(self._use_answers, read_json))
        has_markdown = self.take(WRITTEN_FILE, partial(self._use_answers, _read_markdown))
        self.work.findings += self.work.answers.findings
        return has_json or (has_markdown and len(self.form.written) == len(self.form.blanks))

    def take_predictions(self, reader: "PredictionsReader") -> bool:
        def use(content: bytes, name: str) -> None:
            try:
                columns = reader.read(content, name, self.work.findings)
            except NotAModelError as error:
                columns, self.work.refused_scores[reader.wanted.file] = None, error.scores
                self.work.findings.append(Finding.of(error, name))
            if columns is not None:
                self.work.predictions[reader.wanted.file] = columns
                self.work.anything_read = True
            elif not reader.is_template(content):
                self.accounted_for.discard(name)

        return self.take(_predictions_file(reader), use)

    def take_figure(self, question: str) -> bool:
        def use(content: bytes, name: str) -> None:
            from grader.reading.pictures import read_figure  # Loads Pillow, which many runs do not need.

            self.work.pictures[question] = read_figure(content)
            # The hash makes a marker's mark lapse if another figure comes.
            self.work.answers.values[question] = {FIGURE: f"figure {hashlib.sha256(content).hexdigest()[:12]}"}
            self.work.anything_read = True

        is_there = self.take(_figure_file(self.form.figures[question], self.form), use)
        if is_there and question not in self.work.pictures:
            fault = self.work.findings[-1]
            error = UnreadableError(fault.code, fault.message, fault.hint)
            self.work.answers.unreadable[question, FIGURE] = fault.file or "", error
        return is_there

    def glance_at_predictions(self, readers: Sequence["PredictionsReader"]) -> None:
        """Read predictions that do not count, and keep nothing of how that went but their scores."""
        work, self.work = self.work, HandedIn()
        for reader in readers:
            self.take_predictions(reader)
        work.predictions, self.work = self.work.predictions, work

    def unread(self) -> list[File]:
        """List the files that hold something, and are neither read nor part of what students were given."""
        return [
            file
            for file in self.files
            if file.size
            and file.name not in self.accounted_for
            and base_name(file.name) not in self.supplied
            and not _is_from_the_release(file, is_alone=len(self.files) == 1)
        ]

    def report_absent(self, absent: list[str]) -> None:
        self.work.lacks_a_file = True
        self.work.findings += self.kept.faults
        self.work.has_an_idle_notebook = not self.kept.files and any(is_notebook(file.name) for file in self.unread())
        if too_large := [name for name in absent if name in self.kept.left_out]:
            message = f"{listed(too_large)} was too large for the notebook to keep."
            self.work.findings.append(Finding(code="too-large", message=message, hint="Hand in the file as well."))
        names = [file.name for file in self.files if not (is_notebook(file.name) and self.kept.files)]
        seen = listed((excerpt(name, 60) for name in (file.name for file in self.files)), most=5) or "no files"
        hint = formats.hint_by_name(names) or "Hand in the files that the handout names."
        message = f"There is no {listed(absent, 'or')}. Found {seen}."
        self.work.findings.append(Finding(code="missing-file", message=message, hint=hint))


def read_submission(
    submission: Submission,
    form: AnswerForm,
    readers: Sequence["PredictionsReader"],
    supplied: Collection[str],
    instead: Mapping[str, File] | None = None,
    *,
    needs_predictions: bool = True,
    needs_figures: bool = True,
) -> HandedIn:
    """Read all that can be read. `supplied` names the assignment's own data files, which students hand back.

    `instead` names the files to read in place of those that the order of preference gives.
    """
    reader = _Reader(submission, form, readers, supplied, instead or {})
    # Where there is nothing to fill in, answers.json may still say whose variant this is.
    has_answers = ANSWERS in reader.kept.files or any(base_name(file.name) == ANSWERS for file in reader.files)
    reads_answers = form.blanks or not (readers or form.figures) or has_answers
    absent = [ANSWERS] if reads_answers and not reader.take_answers() else []
    if needs_predictions:
        absent += [each.wanted.file for each in readers if not reader.take_predictions(each)]
    else:
        reader.glance_at_predictions(readers)
    figures = [name for question, name in form.figures.items() if not reader.take_figure(question)]
    absent += figures if needs_figures else []
    if absent:
        reader.report_absent(absent)
    reader.work.unread, reader.work.notebooks = reader.unread(), reader.kept.notebooks
    return reader.work


def files_that_count(
    submission: Submission,
    form: AnswerForm,
    readers: Sequence["PredictionsReader"],
    supplied: Collection[str],
    instead: Mapping[str, File] | None = None,
) -> dict[str, bytes]:
    """Give the files that would be marked, under the handout's names. Blank predictions are left out."""
    reader, files = _Reader(submission, form, readers, supplied, instead or {}), {}
    figures = (_figure_file(name, form) for name in form.figures.values())
    for wanted in (_answers_file(form), WRITTEN_FILE, *map(_predictions_file, readers), *figures):
        with suppress(UnreadableError):
            file = reader.find(wanted).file
            if file and (wanted.name == ANSWERS or _has_work(file, wanted)):
                files[wanted.name] = read(file, wanted.limit)
    return files
