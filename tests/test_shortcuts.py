"""What is done for speed changes no result, and long work says what it is doing."""

import csv
import io
import os
import subprocess
import sys
import time
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from kit import EXAMPLES, built_in, course, metrics, threshold
from sklearn.metrics import roc_auc_score

from grader import progress
from grader.authoring.reference import Trainer
from grader.course.csv_writing import as_csv
from grader.course.loading import AssignmentLoader
from grader.engine.grading import grade
from grader.reading.arrow import arrow_texts
from grader.reading.files import submission_at
from grader.records.submission import File, Submission
from grader.tasks.binary.sweep import Sweep
from grader.tasks.diagnosis import Account, KnownMistake, best_accounts
from grader.tasks.metric import MetricOptions
from grader.tasks.registry import TASKS
from grader.tasks.summaries import mean_of, spreads
from grader.tasks.tolerance import Tolerance

CELLS = ["", "a", "0.5", "é☃", "a,b", 'say "so"', "two\nlines", "one\rline", " ", '"']


@pytest.mark.parametrize("width", [1, 2, 5])
def test_a_table_is_written_so_that_pythons_reader_gives_it_back(width, monkeypatch):
    monkeypatch.setattr("grader.course.csv_writing._CELLS_AT_A_TIME", 12)
    rng = np.random.default_rng(width)
    for rows in (0, 1, 40):
        columns = {
            f"c,{n}": rng.choice(CELLS[: 3 + 4 * n] if width > 1 else CELLS, rows).tolist() for n in range(width)
        }
        # A slice of a longer array shares its bytes.
        sliced = {name: arrow_texts(["x,", *cells, "y"])[1:-1] for name, cells in columns.items()}
        for given in (columns, sliced):
            header, *read = csv.reader(io.StringIO(as_csv(given).decode(), newline=""))
            assert (header, read) == (list(columns), list(map(list, zip(*columns.values(), strict=True))))


@pytest.mark.parametrize("seed", range(20))
def test_a_sweep_that_is_turned_round_counts_as_brute_force_does(seed):
    rng = np.random.default_rng(seed)
    labels = rng.random(30) < 0.4
    # The tiny ones are distinct, until they are taken from 1.
    scores = rng.choice([1e-20, 2e-20, 0.25, 0.5, 1.0], 30) if seed % 2 else rng.random(30).round(1 + seed % 3)
    sweep = Sweep(labels, scores)
    for turned, its_labels, its_scores in (
        (sweep.for_other_class, ~labels, scores),
        (sweep.of_other_column, labels, 1 - scores),
        (sweep.of_other_column.for_other_class, ~labels, 1 - scores),
    ):
        alerts = [its_scores >= value for value in (np.inf, *np.unique(its_scores)[::-1])]
        assert turned.tp.tolist() == [(each & its_labels).sum() for each in alerts]
        assert turned.fp.tolist() == [(each & ~its_labels).sum() for each in alerts]
        assert turned.values.tolist() == np.unique(its_scores).tolist()


@pytest.mark.parametrize("gap", [1e-3, 2e-16], ids=["apart", "with no number between"])
@pytest.mark.parametrize("strict", [False, True])
def test_midpoints_cut_as_brute_force_does(gap, strict):
    scores = 1 + gap * np.arange(9)
    sweep, midpoints = Sweep(np.arange(9) % 2 == 0, scores), (scores[1:] + scores[:-1]) / 2
    for points in (midpoints, midpoints[::-1]):
        alerts = [(scores > point if strict else scores >= point).sum() for point in points]
        assert sweep.alerts[sweep.cuts(points, strict=strict)].tolist() == alerts


@pytest.mark.parametrize("size", [2, 3, 10, 301])
def test_summaries_of_a_few_numbers_are_numpys(size):
    values = np.random.default_rng(size).lognormal(size=size)
    assert mean_of(values.tolist()) == np.mean(values)
    assert spreads(values.tolist(), ()) == [np.std(values), np.std(values, ddof=1)]
    sample = TASKS["regression"].sample_class(np.zeros(size), values, values)
    assert sample.value("median_absolute_error") == np.median(values)


@pytest.mark.parametrize("settings", [{}, {"digits": 2, "places": 0}, {"digits": 6}, {"within": 0}, {"within": 0.5}])
def test_narrowing_down_keeps_every_value_that_agrees(settings):
    rng, tolerance = np.random.default_rng(0), Tolerance(**settings)
    true = rng.normal(size=200) * 10.0 ** rng.integers(-5, 7, 200)
    roundings = [float(f"{value:.{rng.integers(1, 8)}g}") for value in true]
    for given in (*true[:20].tolist(), *roundings, *true.round(3).tolist()):
        agrees, may_agree = [tolerance.agrees(given, each) for each in true.tolist()], tolerance.may_agree(given, true)
        assert may_agree[agrees].all() and not may_agree.all()


def test_the_order_in_which_mistakes_are_tried_changes_no_diagnosis():
    rng, given = np.random.default_rng(0), dict.fromkeys("abc", 1)

    def named(accounts):
        found = best_accounts(accounts, given, "ab", lambda _, mine, theirs: mine == theirs)
        return {field: {each.mistake.code for each in diagnoses} for field, diagnoses in found.items()}

    for _ in range(100):
        mistakes = [KnownMistake(str(n), "", "", "", last_resort=rng.random() < 0.3) for n in range(4)]
        accounts = [Account(m, {f: rng.integers(2) for f in "abc" if rng.random() < 0.9}) for m in mistakes]
        assert all(named(order) == named(accounts) for order in permutations(accounts))


def test_a_self_check_of_predictions_loads_no_slow_library():
    command = ["-X", "importtime", "-m", "grader", "check", "cancer-screen", EXAMPLES / "cancer-screen/right"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "20 / 20" in done.stdout and "pyarrow.csv" in loaded
    assert not loaded & {"pandas", "sklearn", "pyarrow.compute", "jinja2"}


@pytest.mark.parametrize("name", ["fraud-metrics", "fraud-threshold", "lateness-metrics", "loan-audit"])
def test_a_report_does_not_depend_on_who_was_marked_before(name):
    definition, works = built_in(name), [submission_at([path]) for path in sorted((EXAMPLES / name).iterdir())]
    shared = AssignmentLoader(definition)
    for figures in (False, True):
        for work in (*works, *reversed(works)):
            assert grade(shared, work, figures=figures) == grade(AssignmentLoader(definition), work, figures=figures)
    assert shared.load().right_answers


def test_the_same_report_is_judged_at_each_students_own_threshold():
    data = {"labels": [1, 1, 0, 1, 0, 0], "scores": [0.9, 0.8, 0.7, 0.6, 0.3, 0.1]}
    floor = threshold("recall_floor", {"at_least": 0.6})
    loader = AssignmentLoader(course(data, floor, metrics("recall", threshold="q")))

    def judged_at(cutoff):
        answers = f'{{"q": {cutoff}, "q2": 0.667}}'.encode()
        return grade(loader, Submission((File.of("answers.json", answers),))).questions[1].fields[0].working.split()[-1]

    assert [judged_at(cutoff) for cutoff in (0.8, 0.75, 0.8, 0.75)] == ["0.8.", "0.75."] * 2


def test_a_stock_forest_finds_on_a_wide_table_what_a_line_cannot():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(900, 210))).assign(constant=0.1, empty=np.nan)
    labels = (features[205].abs() > 0.7).to_numpy()
    trainer = Trainer.of(features, np.arange(700), labels)
    assert max(roc_auc_score(labels[700:], trainer.predict(model)[700:]) for model in trainer.models) > 0.9


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_a_task_names_every_metric_from_which_another_follows(task):
    labels = np.arange(12) % 3
    predicted = np.eye(3)[np.roll(labels, 1) * (np.arange(12) > 5)] if task == "multiclass" else labels + 0.5
    options = MetricOptions(predictors=1, conventions=("r2-about-training-mean",))
    sample = TASKS[task].sample_class(labels, predicted, labels, ("a", "b", "c"), options)
    given = {name: sample.value(name) for name in sample.metrics}
    assert {each.source for each in sample.consequences(given, lambda _: True)} - sample.sources == set()


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal")
def test_progress_shows_only_for_slow_work_and_is_wiped(monkeypatch):
    screen, terminal = os.openpty()
    with open(terminal, "w") as stream:
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setattr(progress, "QUIET_SECONDS", 60)
        with progress.shown("Quick"):
            time.sleep(0.05)
        monkeypatch.setattr(progress, "QUIET_SECONDS", 0.01)
        with progress.shown("Reading"):
            assert os.read(screen, 100).startswith(b"\rReading (")
            assert list(progress.counting("Grading", "ab", 1500)) == ["a", "b"]
            while b"Grading: 2 of 1,500" not in os.read(screen, 100):
                pass
        os.write(terminal, b"|")
        rest = b""
        while not rest.endswith(b"|"):
            rest += os.read(screen, 100)
    os.close(screen)
    assert rest.endswith(b"   \r|")
