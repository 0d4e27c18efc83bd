"""Marks and hints that must hold when rows, groups or rows of marks are many."""

import numpy as np
import pandas as pd
import pytest
from kit import LOADERS, answer, attention, cli, course, fields, grades, metrics, submit, write
from scipy.special import expit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from grader.authoring.verify import verify
from grader.reading.ids import IdIndex
from grader.reading.table import read_table

ASKED = ("tp", "fp", "fn", "tn", "precision", "recall", "roc_auc")


def simulated(size, splits=("validation", "test")):
    rng = np.random.default_rng(0)
    score = expit(rng.normal(size=size) * 2)
    columns = {"split": rng.choice(splits, size), "score": score, "label": (rng.random(size) < score) * 1}
    return pd.DataFrame({"id": [f"{row:06}" for row in range(size)], **columns, "site": rng.integers(0, 50, size)})


def on(rows, *questions, **data):
    return course({"file": "d.csv", **data}, *questions, fixtures={"d.csv": rows.to_csv(index=False)})


def by_site(rows, split="test", threshold=0.5):
    found = {}
    for site, own in rows[rows["split"] == split].groupby("site"):
        tn, fp, fn, tp = sk.confusion_matrix(own["label"], own["score"] >= threshold).ravel().tolist()
        values = (tp, fp, fn, tn, tp / (tp + fp), tp / (tp + fn), sk.roc_auc_score(own["label"], own["score"]))
        found[str(site)] = dict(zip(ASKED, values, strict=True))
    return found


@pytest.mark.parametrize(
    ("slip", "cause"), [({"split": "validation"}, "wrong-split"), ({"threshold": 0.4}, "other-threshold")]
)
def test_among_many_groups_a_chance_match_is_not_called_a_mix_up(slip, cause):
    rows = simulated(20_000)
    definition = on(rows, metrics(*ASKED, by="site", split="test", threshold=0.5))
    named = {code for field in fields(answer(definition, q=by_site(rows, **slip))).values() for code in field.diagnoses}
    assert cause in named and "other-group" not in named


@pytest.mark.parametrize(("moved", "decimals"), [(ASKED, 3), (["roc_auc"], 8)], ids=["every value", "one value"])
def test_among_many_groups_a_real_mix_up_is_named(moved, decimals):
    rows = simulated(20_000)
    definition, right = on(rows, metrics(*ASKED, by="site", split="test", threshold=0.5)), by_site(rows)
    written = right | {"3": right["3"] | {name: round(right["4"][name], decimals) for name in moved}}
    assert "the value for 4" in " ".join(field.message for field in fields(answer(definition, q=written)).values())


def test_among_many_groups_a_shifted_or_a_pooled_column_is_named_from_three_decimals():
    rows = simulated(20_000)
    definition, right = on(rows, metrics("roc_auc", by="site", split="test")), by_site(rows)
    test, values = rows[rows["split"] == "test"], [round(each["roc_auc"], 3) for each in right.values()]
    pooled = [round(sk.roc_auc_score(test["label"], test["score"]), 3)] * len(values)
    for written, cause in ((values[1:] + values[:1], "other-group"), (pooled, "all-groups-together")):
        marked = fields(answer(definition, q={"roc_auc": dict(zip(right, written, strict=True))})).values()
        named = [cause in field.diagnoses for field in marked if field.status != "correct"]
        assert len(named) > 40 and all(named)


def test_a_curve_whose_first_peak_is_rounded_to_no_recall_is_right():
    labels = np.array([1, 0] + [1] * 3000 + [0] * 5)
    rows = pd.DataFrame({"score": np.linspace(0.99, 0.01, len(labels)), "label": labels})
    definition = on(rows, {"kind": "curve", "curve": "precision_recall"})
    precision, recall, _ = sk.precision_recall_curve(rows["label"], rows["score"])
    assert (
        answer(definition, q={"precision": precision.round(3).tolist(), "recall": recall.round(3).tolist()}).score == 1
    )
    assert answer(definition, q={"precision": [1], "recall": [0]}).score == 0


@pytest.mark.parametrize(("limit", "size"), [("values._LONGEST_CURVE", 100), ("limits.ANSWERS_BYTES", 5000)])
def test_the_author_is_warned_if_right_answers_are_too_long_to_read(monkeypatch, limit, size):
    rows = simulated(900, ("train", "validation", "test")).rename(columns={"score": "feature"})
    curve = {"kind": "curve", "curve": "precision_recall", "split": "test"}
    definition = on(rows, curve, predictions="predictions.csv")

    def is_warned():
        return any("could not be read" in remark.message for remark in verify(definition, in_full=False).remarks)

    assert not is_warned()
    monkeypatch.setattr(f"grader.reading.{limit}", size)
    assert is_warned()


@pytest.mark.parametrize(("split", "said"), [("train", "training rows"), ("test", "test rows")])
def test_of_several_fits_that_are_all_but_the_same_the_nearest_is_named(split, said):
    train = simulated(4000, ("train",))
    test = train.assign(split="test", label=np.where(train.index < 3, 1 - train["label"], train["label"]))
    rows = pd.concat([train, test, train[:200].assign(split="validation")], ignore_index=True)
    rows["id"] = rows.index
    definition = on(rows, {"kind": "recalibration", "method": "platt"}, predictions="predictions.csv")
    own = rows[rows["split"] == split]
    fitted = LogisticRegression(tol=1e-9).fit(own[["score"]], own["label"]).predict_proba(rows[["score"]])[:, 1]
    report = submit(definition, {"predictions.csv": rows[["id"]].assign(probability=fitted).to_csv(index=False)})
    assert said in fields(report)["fit"].message


@pytest.mark.parametrize(("cell", "number"), [("", np.nan), ("#N/A", np.nan), ('"0,25"', 0.25), ("25%", 0.25)])
def test_a_few_odd_cells_leave_a_long_column_as_it_was(cell, number):
    numbers = np.random.default_rng(0).random(3500)
    cells = list(map(repr, numbers.tolist()))
    for row in (0, 999, 1000, 3499):
        cells[row], numbers[row] = cell, number
    table = read_table(("id,score\n" + "".join(f"r,{each}\n" for each in cells)).encode(), {"id", "score"})
    np.testing.assert_array_equal(table.numbers(1), numbers)


def test_respelled_ids_are_placed_whatever_the_student_before_wrote():
    definition = on(simulated(60).drop(columns="score"), metrics("brier", split="test"), predictions="predictions.csv")
    index = IdIndex(LOADERS.loader_for(definition).load().data["d"])
    for order in (range(60), range(60), range(59, -1, -1), range(60)):
        table = read_table(("id,p\n" + "".join(f"{row},0\n" for row in order)).encode(), {"id", "p"})
        places, is_respelled = index.locate(table.columns[0])
        assert (places.tolist(), is_respelled) == (list(order), True)
        places[:] = -1


@pytest.mark.parametrize(("strangers", "held"), [(50, set()), (51, {"ann", "bob"})])
def test_very_many_rows_that_name_nobody_hold_the_whole_class_once(strangers, held):
    definition = course(None, {"kind": "number", "marking": {"key": 1}}, folder="course")
    write("class", {"ann.json": {"q": 1}, "bob.json": {"q": 1}})
    rows = "".join(f"{100_000 + number},total,1,Took part\n" for number in range(strangers))
    write(".", {"more.csv": f"student,question,points,comment\n{rows}"})
    cli("batch", definition.id, "class", "--course", "course", "--out", "out", "--marks", "more.csv")
    holds = [row["who"] for row in attention("marks") if row["holds_mark"]]
    assert sorted(holds) == sorted(held) and len(attention("marks")) == strangers + len(held)
    assert {name for name, row in grades().items() if row["status"] == "pending"} == held
