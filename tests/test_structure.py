"""The seams of the package: a kind is one module, an assignment is a value, and imports run one way."""

import ast
import dataclasses
import re
from pathlib import Path
from typing import Literal

import pytest
from kit import ROOT, answer, cli, course, fields, threshold, write

import grader
from grader.course.loading import AssignmentLoader, LoaderCache
from grader.questions import KINDS
from grader.questions.base import Outcome, Question, Verdict
from grader.questions.rubric_entry import RubricEntry
from grader.reading import values
from grader.reading.answers import AnswerField
from grader.records.errors import CourseError

SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
    for path in (ROOT / "grader").rglob("*.py")
}


class MultipleEntry(RubricEntry):
    times: float


class MultipleQuestion(Question):
    """A kind that the package does not have: a secret multiple of another question's right answer."""

    kind: Literal["multiple"]
    of: str

    rubric_schema = MultipleEntry

    def depends_on(self, questions):
        return [self.of]

    def blanks(self, context):
        return {"value": AnswerField(values.number)}

    def instructions(self, context):
        return [f"Give a multiple of `{self.of}`."]

    def mark(self, given, context, scores, earlier):
        assert list(earlier) == [self.of]
        if context.released:
            return Outcome({"value": Verdict("withheld", secret="key")})
        right = earlier[self.of].verdicts["value"].expected * context.rubric_entry.times
        return Outcome({"value": Verdict("correct" if given.get("value") == right else "incorrect", right)})


@pytest.fixture
def new_kind(monkeypatch):
    monkeypatch.setitem(KINDS, "multiple", f"{__name__}.MultipleQuestion")


def multiple(of, times=3):
    return {"kind": "multiple", "of": of, "marking": {"times": times}}


def number(key):
    return {"kind": "number", "marking": {"key": key}}


def test_a_new_kind_takes_one_module_and_one_line(new_kind):
    definition = course(None, multiple("q3"), multiple("q", 2), number(7), folder=".")
    assert [answer(definition, q=q, q2=42, q3=7).score for q in (21, 14)] == [3, 2]
    assert [result.id for result in answer(definition, q=21).questions] == ["q", "q2", "q3"]
    write("class", {"ann/answers.json": {"q": 21, "q2": 1, "q3": 7}})
    cli("batch", "a", "class", "--out", "out")
    assert ",2,3," in Path("out/grades.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("questions", "complaint"),
    [
        ([multiple("q2"), multiple("q")], "depend on each other"),
        ([multiple("nothing")], 'there is no question "nothing"'),
        ([{"kind": "multiple", "of": "q2"}, number(1)], "times"),
        ([{"kind": "number", "marking": {"key": 1, "times": 2}}], "a number question takes no times"),
    ],
)
def test_a_new_kinds_keys_and_dependencies_are_checked(new_kind, questions, complaint):
    with pytest.raises(CourseError, match=complaint):
        answer(course(None, *questions), q=1)


def test_a_question_may_come_before_the_threshold_that_it_uses():
    data = {"labels": [1, 1, 0, 0], "scores": [0.9, 0.6, 0.4, 0.1]}
    definition = course(data, {"kind": "metrics", "ask": ["tp", "fp"], "threshold": "q2"}, threshold("max_f1"))
    report = answer(definition, q={"tp": 2, "fp": 1}, q2=0.25)
    assert [field.status for field in fields(report).values()] == ["carried", "carried"]


def imports_of(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield f"{node.module}.{alias.name}" if f"{node.module}.{alias.name}" in SOURCES else node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_no_two_modules_import_each_other():
    imports = {name: set(imports_of(tree)) & set(SOURCES) for name, tree in SOURCES.items()}
    assert "grader.questions.base" in imports["grader.engine.grading"]
    assert [(name, other) for name in imports for other in imports[name] if name in imports[other]] == []


def test_no_code_outside_questions_knows_one_kind_from_another():
    own_modules = tuple(f"grader.questions.{kind}." for kind in KINDS)
    for name, tree in SOURCES.items():
        if name.startswith("grader.questions"):
            continue
        assert not [module for module in imports_of(tree) if f"{module}.".startswith(own_modules)], name
        for test in (ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Compare)):
            assert not (re.search(r"\bkind\b", test) and any(f"'{kind}'" in test for kind in KINDS)), (name, test)
    for template in (ROOT / "grader").rglob("*.html"):
        assert not re.search(r"question\.kind\s*(==|!=|in)", template.read_text(encoding="utf-8")), template


def test_a_definition_is_marked_by_what_it_holds():
    first = course(None, number(1), folder=".")
    second = course(None, number(2), folder=".")
    changed = dataclasses.replace(first, rubric_entries=second.rubric_entries)
    assert [answer(definition, q=1).score for definition in (first, second, changed, first)] == [1, 0, 0, 1]


def test_a_long_lived_process_sees_each_edit():
    def score(key, labels):
        table = "label,score\n" + "".join(f"{label},0.5\n" for label in labels)
        questions = number(key), {"kind": "metrics", "ask": ["positives"]}
        course({"file": "d.csv"}, *questions, fixtures={"d.csv": table}, folder=".")
        return grader.grade("a", "ann", course=".").score

    write("ann", {"answers.json": {"q": 1, "q2": 2}})
    assert [score(1, "110"), score(5, "110"), score(5, "100")] == [2, 1, 0]


def test_a_change_of_order_is_an_edit_too():
    def choice(names):
        options = {name: f"Option {name}" for name in names}
        return course(None, {"kind": "choice", "options": options, "marking": {"key": "a"}}, folder=".")

    assert choice("ab") == choice("ab") != choice("ba")


def test_the_cache_of_loaders_is_bounded_and_goes_by_content():
    cache = LoaderCache(2)
    one, two, three = (course(None, number(key), folder=".") for key in (1, 2, 3))
    loader = cache.loader_for(one)
    assert isinstance(loader, AssignmentLoader) and cache.loader_for(course(None, number(1), folder=".")) is loader
    cache.loader_for(two), cache.loader_for(three)
    assert cache.loader_for(one) is not loader
