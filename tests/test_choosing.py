"""The order of preference: the handout's name, then a plain equivalent, then a refusal. Seeded properties and cases."""

import io
import itertools
import json
import random
import tarfile

import numpy as np
import pandas as pd
import pytest
from kit import (
    answer,
    built_in,
    cli,
    codes,
    course,
    example,
    fields,
    metrics,
    read_csv,
    statuses,
    submit,
    write,
    zipped,
)
from sklearn.metrics import accuracy_score, roc_auc_score

RIGHT = example("cancer-screen")


def told(report):
    return " ".join(f"{finding.message} {finding.hint}" for finding in report.findings)


def some_text(rng, letters, length=40):
    return "".join(rng.choices(letters, k=rng.randint(1, length)))


# Letters, marks, numbers, punctuation, symbols and spaces of every script, and what joins or orders them.
UNICODE = [chr(code) for code in range(0x20, 0x1FB00) if chr(code).isprintable()]
INVISIBLE = list("\n\t\u00a0\u00ad\u200b\u200c\u200d\u200e\u200f\u2028\u2029\u202b\u202c\u2067\u2069\x0b\x0c\x85")
WESTERN = list(bytes(set(range(0x20, 0x100)) - {0x7F, 0x81, 0x8D, 0x8F, 0x90, 0x9D}).decode("cp1252"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_any_text_reaches_the_marker_unchanged(encoding):
    rng, plan, texts = random.Random(encoding), course(None, {"kind": "text"}), {}
    for number in range(150):
        alphabet = WESTERN if encoding == "cp1252" else rng.choice([UNICODE, WESTERN, list("×−≥é ")]) + INVISIBLE * 2
        # A Western file is told by one accent that stands alone, as nearly all do.
        text = texts[f"s{number}"] = f"{'Café' if encoding == 'cp1252' else 'So'} {some_text(rng, alphabet)} then."
        name, content = rng.choice(
            [("answers.md", f"## q\n{text}\n"), ("answers.json", json.dumps({"q": text}, ensure_ascii=False))]
        )
        write(f"class/s{number}", {name: (("\ufeff" if encoding == "utf-16-be" else "") + content).encode(encoding)})
    cli("batch", "a", "class", "--course", plan.course.place, "--out", "out", "--no-pages")
    assert {row["student"]: row["answer"] for row in read_csv("out/marks.csv")} == texts


def test_a_typographic_minus_in_a_short_file():
    plan = course({"counts": {"tp": 1, "fp": 6, "fn": 5, "tn": 4}}, metrics("mcc"))
    assert submit(plan, {"answers.json": '{"q":"−0.4229"}'}).score == 1


@pytest.mark.parametrize("seed", range(4))
def test_an_unrelated_file_never_changes_a_right_mark(seed):
    rng, plan = random.Random(seed), built_in("late-jobs")
    right = example("late-jobs")
    expected = submit(plan, right).score
    stems = ["answers", "predictions", "folds", "tuning", "notes", "data", "answer", "prediction"]
    contents = [b"", b"{}", b'{"policy": 1}', b"id,probability\nx,0.5\n", b"\x80\x04", right["predictions.csv"][:900]]
    for _ in range(12):
        extras = {}
        for _ in range(rng.randint(1, 14)):
            stem = rng.choice(["{}_old", "final_{}", "{}_validation", "my {}", "{}2", "{}.v2", "old/{}", "x{}"])
            extension = rng.choice(["csv", "json", "txt", "xlsx", "zip", "md", "pdf", "tsv", "ipynb", "csv.gz"])
            extras[f"{stem.format(rng.choice(stems))}.{extension}"] = rng.choice([*contents, rng.randbytes(60)])
        assert submit(plan, right | extras).score == expected, list(extras)


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    label = (rng.random(300) < 0.4).astype(int)
    return pd.DataFrame(
        {
            "id": [f"r{row}" for row in range(300)],
            "split": np.repeat(["train", "validation", "test"], 100),
            "age": rng.integers(20, 80, 300),
            "label": label,
            "true_probability": (0.3 + 0.3 * label + rng.normal(0, 0.15, 300)).clip(0.01, 0.99).round(5),
        }
    )


def on_test(rows, *ask, **data):
    fixture = rows.drop(columns="true_probability").to_csv(index=False)
    data = {"file": "d.csv", "predictions": "predictions.csv", **data}
    return course(data, metrics(*ask, split="test"), fixtures={"d.csv": fixture})


def measured(plan, table, name="predictions.csv", **options):
    content = table if isinstance(table, str | bytes) else table.to_csv(**{"index": False, **options})
    report = submit(plan, {"answers.json": {"q": 0.123}, name: content})
    (field,) = fields(report).values()
    return (None if field.status == "blocked" else field.expected), report


@pytest.mark.parametrize("output", ["probability", "score", "label"])
def test_an_unrelated_column_never_changes_a_right_mark(rows, output):
    rng, test = np.random.default_rng(1), rows["split"] == "test"
    own = (rows["true_probability"] > 0.45).astype(int) if output == "label" else rows["true_probability"]
    plan = on_test(rows, "accuracy" if output == "label" else "roc_auc", output=output)
    expected = (accuracy_score if output == "label" else roc_auc_score)(rows["label"][test], own[test])
    names = ["", "0", "1", "p", "pred", "prediction", "actual", "ID", "index", "is_weekend", "age", "a;b", "x|y", "é"]
    names += ["Label", "Probability", "Score", "proba_1", "target", *({"probability", "score", "label"} - {output})]
    makers = [
        lambda: rng.random(300),
        lambda: rng.integers(0, 2, 300),
        lambda: rng.permutation(rows["id"]),
        lambda: rng.choice(["id", "label", "score", "p", "a;b;c", "", 'say "x", y', "one\ntwo"], 300),
        lambda: np.arange(300),
        lambda: rows["label"],
    ]
    for _ in range(80):
        table = pd.DataFrame({"id": rows["id"], output: own})
        for name in rng.choice(sorted(names), rng.integers(1, 5), replace=False):
            table.insert(rng.integers(len(table.columns) + 1), str(name), makers[rng.integers(len(makers))]())
        assert measured(plan, table[100:], sep=str(rng.choice(list(",;\t"))))[0] == pytest.approx(expected), table


NEAR_MISSES = [
    *("1", "-1", "+1", "15", "1.5", "1-5", "1/5", "1:5", ".5", "5", "5%", "1e3", "1e-3", "102", "10²", "1½", "11/2"),
    *("<", ">", "<=", ">=", "=", "!=", "A", "A+", "A-", "f", "f'", "x", "-x", "p(a|b)", "p(b|a)", "a/b", "a*b", "a+b"),
    *("(0,1)", "[0,1]", "C", "C++", "C#", "कि", "की", "si", "sí", "1.1", "11", "c_-1", "c_1"),
]


def test_two_different_options_are_never_taken_for_each_other():
    for key in NEAR_MISSES:
        options = {key: "This one.", "other": "Not this."}
        plan = course(None, {"kind": "choice", "options": options, "marking": {"key": key}})
        equal = {"1": "+1", "+1": "1"}.get(key, key)
        assert {word for word in NEAR_MISSES if answer(plan, q=word).score} == {key, equal}


@pytest.mark.parametrize("seed", range(3))
def test_each_of_many_like_names_stands_for_itself(seed):
    """Whatever the author called the options, the questions, the rows and the candidates."""
    rng = random.Random(seed)
    names = sorted({some_text(rng, "aA01._-+<", 3) for _ in range(40)})
    claims = {name: name for name in names}
    plan = course(None, {"kind": "choice", "options": claims, "claims": claims, "marking": {"key": claims}})
    assert {name: field.given for name, field in fields(answer(plan, q=claims)).items()} == claims

    ids = sorted({some_text(rng, "aA01.e", 3) for _ in range(80)})
    table = pd.DataFrame({"id": ids, "label": np.arange(len(ids)) % 2, "p": [rng.random() for _ in ids]})
    data = {"file": "d.csv", "predictions": "predictions.csv"}
    plan = course(data, metrics("brier"), fixtures={"d.csv": table[["id", "label"]].to_csv(index=False)})
    shuffled = table[["id", "p"]].sample(frac=1, random_state=seed)
    assert measured(plan, shuffled)[0] == pytest.approx(((table["p"] - table["label"]) ** 2).mean())
    for left_out in ids[:: len(ids) // 10]:
        assert measured(plan, shuffled[shuffled["id"] != left_out])[0] is None


def test_a_candidates_column_never_stands_in_for_anothers(rows):
    fixture = rows.drop(columns="true_probability").assign(fold=np.where(rows.index < 100, rows.index % 2, np.nan))
    for one, other in itertools.combinations(["0.1", "01", "1.0e-1x", "1e-1x", "1e1x", "c1.5", "c15", "c1-5"], 2):
        question = {"kind": "selection", "candidates": [one, other], "criterion": "brier"}
        plan = course({"file": "d.csv"}, question, fixtures={"d.csv": fixture.to_csv(index=False)})
        table = pd.DataFrame({"id": rows["id"], one: rows["true_probability"]})
        report = submit(plan, {"answers.json": {}, "folds.csv": table.to_csv(index=False)})
        assert f"There is no column for {other}." in told(report)


@pytest.mark.parametrize(
    ("options", "written", "read"),
    [
        (["a", "b"], "(B)", "b"),
        (["a", "b"], "b.", "b"),
        (["max_f1", "youden"], "Max F1", "max_f1"),
        (["0.00001", "1.0"], 1e-5, "0.00001"),
        (["0.00001", "1.0"], 1, "1.0"),
        (["-1", "1"], "−1", "-1"),
        (["1.1", "1.10"], "1.10", "1.10"),
        (["1.1", "1.10"], 1.10, None),
        (["a-b", "a_b"], "a b", None),
        (["none", "some"], None, None),
    ],
)
def test_an_option_in_a_plain_equivalent(options, written, read):
    options = {name: f"Option number {place}." for place, name in enumerate(options)}
    plan = course(None, {"kind": "choice", "options": options, "marking": {"key": next(iter(options))}})
    field = fields(answer(plan, q=written))["choice"]
    assert (None if field.status == "unreadable" else field.given) == read


def test_numbers_keep_their_meaning():
    plan = course(None, {"kind": "number", "marking": {"key": 102}})
    assert [answer(plan, q=text).score for text in ("10²", "102", "np.float64(102.0)", "[102]")] == [0, 1, 1, 1]


def test_like_question_ids_stay_apart():
    plan = course(None, *({"id": name, "kind": "number", "marking": {"key": 1}} for name in ("1.1", "06.2")))
    report = submit(plan, {"answers.json": {"11": 1, "6_2": 1}})
    assert ([question.score for question in report.questions], codes(report)) == ([0, 1], ["unknown-key"])


def test_a_synonym_gives_way_to_the_fields_own_name():
    plan = course({"counts": {"tp": 8, "fp": 6, "fn": 2, "tn": 34}}, metrics("rows", "tpr"))
    report = answer(plan, q={"rows": 50, "total": 10, "tpr": 0.8})
    assert (statuses(report), codes(report)) == ({"rows": "correct", "recall": "correct"}, ["passed-over"])


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        *((name, "passed-over") for name in ("predictions_old.csv", "predictions_validation.csv", "predictions2.csv")),
        *((name, "passed-over") for name in ("old/predictions.csv", "Predictions.csv", "predictions.tsv")),
        *((name, "several-files") for name in ("predictions (1).csv", "predictions-2.csv", "predictions copy.csv")),
        *((name, "several-files") for name in ("predictions.csv.csv", "Copy of predictions.csv")),
    ],
)
def test_only_a_copy_rivals_the_handouts_name(name, finding):
    report = submit(built_in("cancer-screen"), RIGHT | {name: RIGHT["predictions.csv"][:500]})
    assert (codes(report), report.score == 20) == ([finding], finding == "passed-over") and name in told(report)


def test_the_released_data_never_rivals_a_predictions_file_of_its_name(rows):
    plan = on_test(rows, "accuracy", output="label", predictions="d.csv")
    data, own = rows.drop(columns="true_probability").to_csv(index=False), rows[["id"]].assign(label=1)
    report = submit(plan, {"answers.json": {"q": 0}, "fixtures/d.csv": data, "work/d.csv": own.to_csv(index=False)})
    assert fields(report)["accuracy"].expected == rows["label"][200:].mean()
    assert codes(submit(plan, {"answers.json": {"q": 1}, "fixtures/d.csv": data, "copy.csv": data})) == ["missing-file"]


def test_the_datas_own_labels_are_not_taken_for_decisions(rows):
    plan, decisions = on_test(rows, "accuracy", output="label"), (rows["true_probability"] > 0.45).astype(int)
    expected = accuracy_score(rows["label"][200:], decisions[200:])
    assert measured(plan, rows[["id", "label"]].assign(prediction=decisions))[0] == expected < 1
    assert measured(plan, rows[["id", "split", "age", "label"]].assign(mine=decisions))[0] == expected
    assert measured(plan, rows[["id", "label"]].assign(is_weekend=decisions))[0] == 1


def test_decisions_as_0_and_1_are_read_only_where_1_is_plain(rows):
    decisions = rows[["id"]].assign(label=(rows["true_probability"] > 0.45).astype(int))
    expected = accuracy_score(rows["label"][200:], decisions["label"][200:])
    plan = on_test(rows.assign(label=rows["label"] + 1), "accuracy", output="label", positive=2)
    assert measured(plan, decisions)[0] == measured(plan, decisions.assign(label=decisions["label"] + 1))[0] == expected
    named = rows.assign(label=rows["label"].map({0: "good", 1: "bad"}))
    value, report = measured(on_test(named, "accuracy", output="label", positive="bad"), decisions)
    assert value is None and "could stand for either class" in told(report)


def test_the_probability_of_another_class_is_refused(rows):
    plan, p, ids = on_test(rows, "roc_auc"), rows["true_probability"], rows[["id"]]
    chosen, right = (p >= 0.5).astype(int), pytest.approx(roc_auc_score(rows["label"][200:], p[200:]))
    for table, code in (
        (ids.assign(prediction_label=chosen, prediction_score=np.maximum(p, 1 - p)), "chosen-class-scores"),
        (ids.assign(prediction_label=1 * (p > 0.3), prediction_score=p.where(p > 0.3, 1 - p)), "chosen-class-scores"),
        (
            ids.assign(predicted=chosen.map({0: "1:0", 1: "2:1"}), prediction=np.maximum(p, 1 - p)),
            "chosen-class-scores",
        ),
        (ids.assign(prob_0=1 - p), "other-class-scores"),
    ):
        value, report = measured(plan, table)
        assert (value, codes(report)) == (None, [code])
    assert measured(plan, ids.assign(prediction_label=chosen, prediction_score=p))[0] == right
    assert measured(plan, ids.assign(predict=chosen, prediction_score_0=1 - p, prediction_score_1=p))[0] == right


@pytest.mark.parametrize("first", [0, 1])
def test_a_row_counter_is_not_joined_as_ids(rows, first):
    rows = rows[200:].reset_index(drop=True).assign(id=np.random.default_rng(0).permutation(100) + first)
    plan, own = on_test(rows, "roc_auc"), rows[["true_probability"]].set_axis(rows.index + first)
    for table in (own, own.sample(frac=1, random_state=0)):
        value, report = measured(plan, table, index=True)
        assert value is None and "could only number the rows" in told(report)
    by_id = own.set_axis(rows["id"].to_numpy())
    assert measured(plan, by_id, index=True)[0] == pytest.approx(roc_auc_score(rows["label"], own))


def test_a_probability_just_past_the_end_is_clipped(rows):
    plan, table = on_test(rows, "roc_auc"), rows[["id", "true_probability"]].copy()
    table.loc[[250, 251], "true_probability"] = 1.0000001, -1e-5
    value, report = measured(plan, table)
    assert (value, codes(report)) == (
        pytest.approx(roc_auc_score(rows["label"][200:], table.iloc[200:, 1])),
        ["clipped"],
    )
    table.loc[250, "true_probability"] = 1.001
    assert measured(plan, table)[0] is None


@pytest.mark.parametrize("fault", ["left out", "blank", "out of range"])
def test_a_split_is_blocked_only_by_its_own_rows(fault):
    plan, right = built_in("late-jobs"), example("late-jobs")
    data = plan.course.place / "fixtures/late-jobs.csv"
    table = pd.read_csv(io.BytesIO(right["predictions.csv"]), dtype=str)
    split = table["id"].map(pd.read_csv(data, dtype=str).set_index("id")["split"])

    def lost(name):
        damaged = table.assign(probability=table["probability"].mask(split == name, "" if fault == "blank" else "7"))
        content = (table[split != name] if fault == "left out" else damaged).to_csv(index=False)
        pairs = zip(
            submit(plan, right).questions, submit(plan, right | {"predictions.csv": content}).questions, strict=True
        )
        return {before.id for before, after in pairs if after.score < before.score}

    for name in ("validation", "test", "holdout"):
        about = {q.id for q in plan.questions.values() if getattr(q, "split", None) == name}
        about |= {q.id for q in plan.questions.values() if q.kind == "threshold" and name == "validation"}
        assert lost(name) == about != set()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: np.log(p), "logarithms"),
        (lambda p: np.log(p / (1 - p)), "logits"),
        (lambda p: 1.4 * p - 0.2, "regression"),
        (lambda p: 100 * p, "percentages"),
        (lambda p: (p > 0.5) + 1, "class labels"),
        (lambda p: p.mask(p.index == 250, 999), "these rows"),
        (lambda p: p.map("tensor({:.4f})".format), "tensors"),
        (lambda p: p.map(lambda value: f"[{1 - value} {value}]"), "several values"),
        (lambda p: p.astype(object).mask(p.index == 250, "NA"), "missing features"),
    ],
)
def test_a_refusal_names_the_cause_that_is_there(rows, change, cause):
    value, report = measured(
        on_test(rows, "roc_auc"), rows[["id"]].assign(probability=change(rows["true_probability"]))
    )
    assert value is None and cause in told(report)


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("work.tar.gz", tarred(RIGHT), "a tar archive"),
        ("work.zip", b"Rar!\x1a\x07\x00", "a RAR archive"),
        ("predictions.csv", zipped(RIGHT), "a zip"),
        ("predictions.csv", RIGHT["predictions.csv"].decode().encode("utf-16-le"), "no byte-order mark"),
        ("predictions.csv", RIGHT["predictions.csv"] + bytes(50), "interrupted"),
        ("predictions.csv", "     id  probability\n0   a  0.5\n..  ...\n\n[228 rows x 2 columns]\n", "printed output"),
        ("predictions.csv", "id,probability\n" + "".join(f"{n},0.{n}\n" for n in range(228)), "only count the rows"),
        ("answers.json", '{"cutoff": "\\alpha"}', "backslash"),
        ("answers.json", '{"cutoff": tensor(0.5)}', "tensor"),
        ("answers.json", '{"cutoff": NA}', "printed R"),
        ("answers.json", '{"cutoff": b}', "no quotes"),
        ("answers.json", 'answers = {"cutoff": 1}', "code"),
        ("answers.json", b"%PDF-1.4", "a PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_other_formats_and_stray_bytes_are_named(name, content, cause):
    assert cause in told(submit(built_in("cancer-screen"), {name: content}))


@pytest.fixture
def essays():
    return course(None, {"id": "why", "kind": "text", "title": "Your reason"}, {"id": "advice", "kind": "text"})


def written(plan, text):
    report = submit(plan, {"answers.md": text})
    return [question.fields[0].given for question in report.questions], codes(report)


@pytest.mark.parametrize(
    "heading",
    [
        *("## {}", "##{}", "# Question 2: {}", "## Question {}", "### 2. {}", "## {} (2 points)", "## **{}**"),
        *("**{}**", "{}\n---", "## Q2 - {}", "## `{}`:", "## Answer to {}"),
    ],
)
def test_headings_as_people_write_them(essays, heading):
    text = f"{heading.format('why')}\nBecause.\n\n{heading.format('Advice')}\nMine.\n"
    assert written(essays, text) == (["Because.", "Mine."], [])


def test_a_students_own_headings_stay_in_the_answer(essays):
    body = "Mine.\n## Why this matters\nIt does.\n```python\n# why\n```"
    assert written(essays, f"## why\nBecause.\n## advice\n{body}") == (["Because.", body], [])
    assert written(essays, "## Your reason\nBecause.") == (["Because.", None], [])


def test_text_that_may_belong_to_a_blank_question_is_reported(essays):
    assert written(essays, "Because.") == ([None, None], ["unplaced-text"])
    assert written(essays, "## why\nBecause.\n## advise\nMine.") == (
        ["Because.\n## advise\nMine.", None],
        ["unplaced-text"],
    )


def test_other_json_does_not_rival_renamed_answers(essays):
    files = {"mine.json": {"why": "Because."}, "settings.json": {"theme": "dark"}}
    assert fields(submit(essays, files), "why")["text"].given == "Because."


@pytest.mark.parametrize(
    ("text", "answers", "findings"),
    [
        ("## advice\nA\n\n**Why this matters**\nB", [None, "A\n\n**Why this matters**\nB"], ["unplaced-text"]),
        ("## advice\nA\n### Your reason\nB", [None, "A\n### Your reason\nB"], ["unplaced-text"]),
        ("## Your reason\nA\n### advice\nB\n## Advice!\nC", ["A\n### advice\nB", "C"], []),
        ("# Question 9: why\nA\n### Why?\nB\n# advice\nC", ["A\n### Why?\nB", "C"], []),
        ("# why\nA\n## advice\nB", ["A", "B"], []),
        ("## why: It is rare.\n## advice\nB", ["why: It is rare.", "B"], []),
        ("## why\n```\nA\n## advice\n```\nB\n```", ["```\nA", "```\nB\n```"], []),
    ],
)
def test_no_prose_is_moved_or_dropped(essays, text, answers, findings):
    assert written(essays, text) == (answers, findings)


def test_the_punctuation_of_prose_in_a_name(rows):
    fixture = rows.rename(columns={"id": "ID#", "label": "label?"})
    table = rows[["id", "true_probability"]].to_csv(index=False, sep=" ", decimal=",", header=["id", "probability"])
    answers = {"q": {"AUC (ROC)": roc_auc_score(rows["label"][200:], rows["true_probability"][200:])}}
    assert submit(on_test(fixture, "roc_auc"), {"answers.json": answers, "predictions.csv": table}).score == 1


def test_label_wins_if_it_has_decisions_for_sealed_rows_and_else_gives_way(rows):
    plan, decisions = on_test(rows, "accuracy", output="label", sealed=["test"]), rows["age"] % 2
    expected, is_open = accuracy_score(rows["label"][200:], decisions[200:]), rows["split"] != "test"
    assert measured(plan, rows[["id"]].assign(label=rows["label"].where(is_open, decisions), pred=0))[0] == expected
    assert measured(plan, rows[["id"]].assign(label=rows["label"].where(is_open), guess=decisions))[0] == expected


def test_a_loose_name_must_hold_the_work():
    spare = {
        "predictions": "notes",
        "predictions_notes.txt": "notes",
        **{f"t{n}.csv": f"a,b\n1,{n}" for n in range(12)},
    }
    files = {"answers.json": RIGHT["answers.json"], "my model.csv": RIGHT["predictions.csv"], **spare}
    assert submit(built_in("cancer-screen"), files).score == 20


def test_always_alerting_earns_nothing_for_f1(rows):
    question = {"kind": "model", "split": "test", "metric": "f1", "marking": {"reference": 0.8}}
    data = {"file": "d.csv", "predictions": "predictions.csv", "output": "label", "sealed": ["test"]}
    plan = course(data, question, fixtures={"d.csv": rows.to_csv(index=False)})
    assert submit(plan, {"predictions.csv": rows[["id"]].assign(label=1).to_csv(index=False)}).score == 0


def test_r_writes_row_names_with_no_heading(rows):
    table = "id\tprobability\n" + rows[["id", "true_probability"]].to_csv(sep="\t", header=False)
    expected = roc_auc_score(rows["label"][200:], rows["true_probability"][200:])
    assert measured(on_test(rows, "roc_auc"), table)[0] == pytest.approx(expected)
