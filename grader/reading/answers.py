"""Reads `answers.json` and `answers.md`, and puts each value with the question and field that it names."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from grader.model.errors import UnreadableError
from grader.model.report import Finding
from grader.model.schema import Schema
from grader.model.text import excerpt, fold, printable, squash, suggestion
from grader.reading.json_text import Pairs, parse_json

_MOST_FINDINGS = 20
_MOST_REPEATS = 100
_ABOUT = ("student", "variant", "$schema")


class AnswersFile(Schema):
    """`answers.json`. "?" and "" are unanswered; null and "undefined" are undefined."""

    student: str | None = Field(default=None, description="Used where the platform or folder gives no name.")
    variant: str | None = Field(default=None, description="Written by the grader where students get their own data.")
    answers: dict[str, Any] = Field(description="By question id: the fields, or the bare value of a single field.")


@dataclass(frozen=True)
class Blank:
    """One field to be filled in."""

    parse: Callable[[Any], Any]
    aliases: tuple[str, ...] = ()
    template: Any = "?"
    is_prose: bool = False


class Names:
    """Finds the name that a key stands for, whatever its case and punctuation."""

    def __init__(self, aliases: Mapping[str, Iterable[str]]) -> None:
        self.names = list(aliases)
        self._found: dict[str, str | None] = {squash(alias): name for name in aliases for alias in aliases[name]}
        squashed = [squash(name) for name in aliases]
        self._found |= {
            key: name if squashed.count(key) == 1 else None for key, name in zip(squashed, aliases, strict=True)
        }
        self._found |= {name: name for name in aliases}

    def find(self, key: str) -> str | None:
        return self._found.get(key) or self._found.get(fold(key)) or self._found.get(squash(key))


class Form:
    """The blanks of a whole assignment, by question."""

    def __init__(self, blanks: Mapping[str, Mapping[str, Blank]]) -> None:
        self.blanks = {question: fields for question, fields in blanks.items() if fields}
        self.questions = Names({question: (question.lstrip("0"),) for question in self.blanks})
        self.fields = {
            question: Names({name: blank.aliases for name, blank in fields.items()})
            for question, fields in self.blanks.items()
        }

    def template(self) -> dict[str, Any]:
        fields = {q: {name: blank.template for name, blank in blanks.items()} for q, blanks in self.blanks.items()}
        return {q: next(iter(values.values())) if len(values) == 1 else values for q, values in fields.items()}


@dataclass
class Answers:
    """What was read. A field is in `values`, or in `unreadable`, or else unanswered."""

    student: str | None = None
    variant: str | None = None
    values: dict[str, dict[str, Any]] = field(default_factory=dict)
    unreadable: dict[tuple[str, str], tuple[Any, UnreadableError]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    repeats: int = 0

    def note(self, code: str, message: str, hint: str, file: str) -> None:
        if len(self.findings) < _MOST_FINDINGS:
            self.findings.append(Finding(code=code, message=message, hint=hint, file=printable(file)))

    def unknown(self, key: str, among: Names, what: str, file: str) -> None:
        if len(self.findings) < _MOST_FINDINGS:
            message = f"{excerpt(key)} is not {what}, so it was ignored."
            self.note("unknown-key", message, suggestion(key, among.names), file)

    def put(self, question: str, name: str, raw: Any, blank: Blank, file: str) -> None:
        if is_unanswered(raw) or (blank.is_prose and raw is None) or (question, name) in self.unreadable:
            return
        values = self.values.setdefault(question, {})
        try:
            value = blank.parse(raw)
            if name in values and values[name] != value:
                self.repeats += 1
                if not blank.is_prose or self.repeats > _MOST_REPEATS:
                    message = f"Answered twice, as {excerpt(values[name])} and as {excerpt(value)}."
                    self.note("repeated-key", f"{question}, {name}: {message}", "Keep one of them.", file)
                    raise UnreadableError("repeated-key", message, "Keep one of them.")
                self.note("repeated-key", f"{question} is answered twice. The marker will see both.", "", file)
                value = f"{values[name]}\n\n{value}"
            values[name] = value
        except UnreadableError as error:
            values.pop(name, None)
            self.unreadable[question, name] = raw, error


def is_unanswered(raw: Any) -> bool:
    if isinstance(raw, str):
        return raw.strip() in ("", "?")
    return type(raw) is list and all(map(is_unanswered, raw))


def _about(pairs: Pairs, name: str) -> str | None:
    for key, value in pairs:
        value = value[0] if type(value) is list and len(value) == 1 else value
        if squash(key) == name and type(value) in (str, int) and not is_unanswered(value):
            return " ".join(printable(str(value)[:200]).split())
    return None


def _open(text: str) -> tuple[AnswersFile, list[tuple[str, Any]], bool]:
    root, was_tidied = parse_json(text)
    if type(root) is list and len(root) == 1:  # pandas and R write one record as a list of one.
        root = root[0]
    if isinstance(root, str) and root.startswith("{"):  # json.dump(json.dumps(...))
        root, was_tidied = parse_json(root)
    if not isinstance(root, Pairs):
        hint = 'Use the form {"answers": {"<question id>": ...}}, as in the template.'
        raise UnreadableError("bad-json", "This is JSON, but not an object of answers.", hint)
    pairs: list[tuple[str, Any]] = []
    for key, value in root:
        if squash(key) == "answers" and isinstance(value, Pairs):
            pairs += value
        elif fold(key) not in _ABOUT:
            pairs.append((key, value))
    about = AnswersFile(student=_about(root, "student"), variant=_about(root, "variant"), answers={})
    return about, pairs, was_tidied


def is_template(text: str) -> bool:
    """Tell whether an answers file is still wholly unanswered."""
    try:
        pairs = _open(text)[1]
    except UnreadableError:
        return not text.strip()
    return all(all(is_unanswered(v) for _, v in a) if isinstance(a, Pairs) else is_unanswered(a) for _, a in pairs)


def read_json(text: str, form: Form, answers: Answers, file: str) -> None:
    about, pairs, was_tidied = _open(text)
    answers.student, answers.variant = about.student, about.variant
    if was_tidied:
        answers.note(
            "loose-json", "Comments or trailing commas, which JSON does not allow, were passed over.", "", file
        )
    for key, answer in pairs:
        question = form.questions.find(key)
        if question is None:
            answers.unknown(key, form.questions, "a question that takes an answer", file)
            continue
        blanks = form.blanks[question]
        if type(answer) is list and len(answer) == 1 and isinstance(answer[0], Pairs):
            answer = answer[0]
        if isinstance(answer, Pairs):
            for field_key, raw in answer:
                if name := form.fields[question].find(field_key):
                    answers.put(question, name, raw, blanks[name], file)
                else:
                    answers.unknown(field_key, form.fields[question], f"a field of {question}", file)
        elif len(blanks) == 1:
            ((name, blank),) = blanks.items()
            answers.put(question, name, answer, blank, file)
        elif not is_unanswered(answer):
            message = f"{question} has several fields, but its answer does not name them."
            answers.note("unnamed-fields", message, f'Write {{"{next(iter(blanks))}": ..., ...}}.', file)


def read_markdown(text: str, form: Form, answers: Answers, file: str) -> None:
    """Read written answers, each under a heading that is, or starts with, its question's id."""
    sections: list[tuple[str, list[str]]] = []
    for line in text.splitlines():
        heading = re.match(r" {0,3}#{1,6}(?!#) *(\S.*)", line)
        question = heading and (form.questions.find(heading[1]) or form.questions.find(heading[1].split()[0]))
        if question and any(blank.is_prose for blank in form.blanks[question].values()):
            sections.append((question, []))
        elif sections:
            sections[-1][1].append(line)  # The student's own headings are part of the answer.
        elif question:
            answers.note("not-prose", f"{question} is not a written answer.", "Answer it in answers.json.", file)
        elif heading and line.lstrip().startswith("##"):
            answers.unknown(heading[1], form.questions, "a question", file)
    for question, lines in sections:
        ((name, blank),) = form.blanks[question].items()
        answers.put(question, name, "\n".join(lines), blank, file)
