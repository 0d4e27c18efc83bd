"""What the engine notices beside the marks, and how much of a report each audience gets."""

import numpy as np
import pytest
from kit import answer, as_bytes, codes, course, metrics, submit, threshold

from grader.course.loading import AssignmentLoader
from grader.engine.finalising import ManualMark, ManualMarks, finalise
from grader.engine.grading import grade
from grader.engine.views import view
from grader.records.report import Adjustment, Hold, Origin, Standing
from grader.records.submission import File, Submission
from grader.render.wording import remarks

EARLY, LATE = ("live", "self-check", "attempt"), ("student", "staff")


def lab(**why):
    number = {"id": "hours", "kind": "number", "marking": {"key": 3.5, "points": 8, "explanation": "Half of 7."}}
    days = {"id": "days", "kind": "number", "marking": {"key": 2}}
    return course(None, number, days, {"id": "why", "kind": "text", "marking": {"points": 2} | why})


RIGHT = {"hours": 3.5, "days": 2, "why": "So."}
NO_ESSAY = {"hours": 3.5, "days": 2}


@pytest.mark.parametrize(
    ("files", "doubted"),
    [
        ({"answers.json": RIGHT, "essay.pdf": "x", "more.7z": "x"}, []),
        ({"answers.json": NO_ESSAY}, []),
        ({"answers.json": NO_ESSAY, "model.py": "x"}, []),
        ({"answers.json": NO_ESSAY, "essay.pdf": "x"}, [("why",)]),
        ({"answers.json": NO_ESSAY | {"reasoning": "So."}}, [("why",)]),
        ({"answers.json": {"hours": 3.5, "why": "So.", "second": 2}}, [("days",)]),
        ({"answers.json": RIGHT | {"days": "two-ish", "second": 2}}, []),
        ({"answers.json": {"hours": 3.5, "why": "So."}, "essay.pdf": "x"}, []),
        ({"answers.json": {"hours": "?"}}, []),
        ({"answers.json": {"hours": "plenty"}}, [()]),
        ({"answers.json": {"first": 1, "second": 2}}, [()]),
        ({"work.pdf": "x"}, [()]),
        ({"answers.md": "## why\nSo.", "rest.7z": "x"}, [("hours", "days")]),
        ({"answers.md": "## why\nSo."}, []),
        ({"answers.json": RIGHT | {"days": 1}, "answers_new.json": RIGHT}, [("days",)]),
        ({"answers.json": RIGHT | {"days": 1}, "answers_new.json": RIGHT | {"hours": 1}}, []),
        ({"answers.json": NO_ESSAY, "answers_new.json": RIGHT}, [("why",), ("why",)]),
    ],
)
def test_only_unread_work_that_could_raise_a_mark_is_doubted(files, doubted):
    assert [doubt.questions for doubt in submit(lab(), files).doubts] == doubted


def test_a_question_without_points_raises_no_doubt():
    assert submit(lab(points=0), {"answers.json": NO_ESSAY, "essay.pdf": "x"}).doubts == ()


def test_a_doubt_says_how_much_is_at_stake():
    (doubt,) = submit(lab(), {"answers.json": RIGHT | {"hours": 1}, "answers_new.json": RIGHT}).doubts
    assert doubt.message == '"answers_new.json" was not marked, and would have earned 8 more, in hours.'


@pytest.mark.parametrize("audience", EARLY + LATE)
def test_what_people_decided_is_shown_only_once_grades_are_out(audience):
    marks = {"hours": ManualMark(4, "Near."), "why": ManualMark(1, "Thin.")}
    manual = ManualMarks(marks, [Adjustment(points=1, comment="Help")], [Hold(topic="marks", message="Ask.")])
    shown = view(finalise(answer(lab(), hours=1, days=2, why="So."), manual), audience)
    hours, _, why = shown.questions
    seen = (hours.score, hours.comment, hours.automatic, hours.explanation, len(shown.adjustments), shown.is_held)
    assert seen == ((4, "Near.", 0, "Half of 7.", 1, True) if audience in LATE else (0, "", None, "", 0, False))
    assert ("Added: 1. Help." in remarks(shown)) == (audience in LATE)
    assert (why.automatic, why.reachable, hours.reachable) == (None, 0, 0 if audience == "live" else 8)


@pytest.mark.parametrize("audience", EARLY + LATE)
def test_doubts_notes_errors_and_standings_reach_only_their_readers(audience):
    report = submit(lab(), {"answers.json": NO_ESSAY, "essay.pdf": "x"})
    standings = tuple(
        Standing(split=split, metric="roc_auc", value=0.8, error=0.1, higher_is_better=True, public=split == "board")
        for split in ("holdout", "board")
    )
    first = report.questions[0].model_copy(update={"note": "Weak.", "standings": standings})
    shown = view(report.model_copy(update={"questions": (first,), "error": "Oh."}), audience)
    assert (bool(shown.doubts), bool(shown.questions[0].note)) == (audience == "staff",) * 2
    assert bool(shown.error) == (audience in ("staff", "self-check"))
    splits = ["holdout", "board"] if audience in LATE else [] if audience == "self-check" else ["board"]
    assert [standing.split for standing in shown.questions[0].standings] == splits


@pytest.mark.parametrize(
    ("source", "evidence", "secret", "is_shown"),
    [
        ("test", "strong", False, True),
        ("test", "weak", False, False),
        ("pooled", "weak", False, False),
        ("default", "weak", False, True),
        ("test", "strong", True, False),
    ],
)
def test_a_student_is_never_labelled_on_weak_or_secret_evidence(source, evidence, secret, is_shown):
    report, origin = answer(lab(), **RIGHT), Origin(source=source, evidence=evidence, secret=secret)
    report = report.model_copy(update={"questions": (report.questions[0].model_copy(update={"origin": origin}),)})
    assert (view(report, "student").questions[0].origin is not None) == is_shown
    assert view(report, "staff").questions[0].origin == origin


@pytest.mark.parametrize(("tp", "early_charts"), [(1, 0), (2, 2)])
def test_a_curve_and_the_right_matrix_wait_until_nothing_is_left_to_find(tp, early_charts):
    data = {"labels": [1, 1, 0, 0, 0] * 2, "scores": [0.9, 0.4, 0.3, 0.2, 0.1] * 2}
    definition = course(data, threshold("max_f1"), metrics("tp", "fp", "fn", "tn", threshold=0.5))
    given = {"q": 0.4, "q2": {"tp": tp, "fp": 0, "fn": 2, "tn": 6}}
    report = submit(definition, {"answers.json": given}, figures=True)
    early, late = view(report, "self-check"), view(report, "student")
    assert (len(early.questions[0].charts), len(late.questions[0].charts)) == (early_charts, 2)
    assert (early.questions[1].matrix.right, late.questions[1].matrix.right) == (None, (2, 0, 2, 6))


def screened(rows, inverted, scale=lambda scores: scores):
    """Hand in scores that put a share of the positive rows below every negative one, and the rest above."""
    half = rows // 2
    labels = np.repeat([1, 0], half)
    scores = np.concatenate([np.where(np.arange(half) < inverted * half, 0.1, 0.8), np.full(half, 0.4)])
    scores = scale(scores + np.arange(rows) / rows / 100)
    table = "id,split,label\na,train,0\nb,train,1\n" + "".join(f"r{n},test,{y}\n" for n, y in enumerate(labels))
    data = {"file": "d.csv", "predictions": "predictions.csv"}
    definition = course(data, metrics("roc_auc", split="test"), fixtures={"d.csv": table})
    predictions = "id,p\n" + "".join(f"r{n},{score}\n" for n, score in enumerate(scores))
    return submit(definition, {"answers.json": {"q": 0.5}, "predictions.csv": predictions})


@pytest.mark.parametrize(
    ("rows", "inverted", "is_told"),
    # Three standard errors below a half is an AUC of 0.326 on 100 rows, and of 0.461 on 2,000.
    [(100, 0.66, False), (100, 0.68, True), (2000, 0.59, False), (2000, 0.61, True)],
)
def test_reversed_scores_are_named_only_beyond_luck(rows, inverted, is_told):
    assert codes(screened(rows, inverted - 1e-9)) == (["reversed-scores"] if is_told else [])


def test_the_hint_for_reversed_scores_fits_their_range():
    plain, high = screened(100, 0.9), screened(100, 0.9, lambda scores: 0.5 + scores / 2)
    assert ["PyCaret" in report.findings[0].hint for report in (plain, high)] == [False, True]


def test_the_fingerprint_of_scores_ignores_only_rounding():
    same, rounded, other = (screened(100, 0.5, scale) for scale in (abs, lambda s: s.round(6), lambda s: s * 0.9))
    assert same.hashes.scores == rounded.hashes.scores != other.hashes.scores
    assert answer(lab(), **RIGHT).hashes.scores is None


def test_a_doubt_about_an_essay_changes_with_the_answers_beside_it():
    one, same, other = (
        submit(lab(), {"answers.json": NO_ESSAY | {"reasoning": text}}).doubts[0] for text in ("So.", "So.", "No.")
    )
    assert one.unread == same.unread != other.unread


@pytest.mark.parametrize(("more", "beside"), [({}, "a file that could not be opened"), ({"a.pdf": "x"}, '"a.pdf"')])
def test_a_file_out_of_reach_is_named_when_nothing_else_explains_a_blank(more, beside):
    handed_in = {"answers.json": NO_ESSAY} | more
    files = (
        *(File.of(name, as_bytes(content)) for name, content in handed_in.items()),
        File("essay.md", 0, kind="link"),
    )
    (doubt,) = grade(AssignmentLoader(lab()), Submission(files)).doubts
    assert doubt.message == f"why is blank, beside {beside}, which was not read."
