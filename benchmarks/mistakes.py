"""How often feedback names the mistake that a simulated student really made. It is made with scikit-learn."""

import math
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import metrics as sk

from benchmarks import students
from benchmarks.harness import hand_in, in_parallel, share, write_assignment
from benchmarks.worlds import Split

CELLS = ["tp", "fp", "fn", "tn"]
RATIOS = ["accuracy", "precision", "recall", "specificity", "f1"]
OF_SCORES = ["roc_auc", "average_precision", "brier", "log_loss"]
ASKS = (
    CELLS + RATIOS + OF_SCORES,
    RATIOS + OF_SCORES,
    [*CELLS, "precision", "recall", "cost"],
    ["precision", "recall"],
    OF_SCORES,
)
MISS = 5


def of_scores(y: np.ndarray, p: np.ndarray) -> dict:
    functions = (sk.roc_auc_score, sk.average_precision_score, sk.brier_score_loss, sk.log_loss)
    return {name: function(y, p) for name, function in zip(OF_SCORES, functions, strict=True)}


def of_cells(tp: int, fp: int, fn: int, tn: int) -> dict:
    pairs = ((tp + tn, tp + fp + fn + tn), (tp, tp + fp), (tp, tp + fn), (tn, tn + fp), (2 * tp, 2 * tp + fp + fn))
    ratios = {name: top / bottom if bottom else None for name, (top, bottom) in zip(RATIOS, pairs, strict=True)}
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn, "cost": MISS * fn + fp, **ratios}


def of_alerts(y: np.ndarray, alerts: np.ndarray) -> dict:
    tn, fp, fn, tp = sk.confusion_matrix(y, alerts, labels=[0, 1]).ravel().tolist()
    return of_cells(tp, fp, fn, tn)


def _slips(
    y: np.ndarray, p: np.ndarray, cut: float, other: Split, right: dict, rng: np.random.Generator
) -> Iterator[tuple[str, dict]]:
    alerts, (precision, recall, _) = (p >= cut).astype(int), sk.precision_recall_curve(y, p)
    yield "swapped-errors", of_alerts(alerts, y)
    yield "matrix-order", of_cells(*sk.confusion_matrix(y, alerts).ravel().tolist())
    yield "wrong-positive-class", of_alerts(1 - y, 1 - alerts) | of_scores(1 - y, 1 - p)
    yield "swapped-precision-recall", {"precision": right["recall"], "recall": right["precision"]}
    one, another = rng.choice(RATIOS, 2, replace=False)
    yield "other-metric", {one: right[another]}
    yield "wrong-split", of_alerts(other.labels, other.scores >= cut) | of_scores(*other)
    yield "default-threshold", of_alerts(y, p > 0.5)
    yield "counts-do-not-sum", {"tn": right["tn"] + int(rng.integers(1, 10))}
    yield "percent", {name: 100 * right[name] for name in RATIOS if right[name]}
    yield "too-few-digits", {name: round(right[name], 2) for name in RATIOS + OF_SCORES if right[name]}
    yield "f1-arithmetic", {"f1": ((right["precision"] or 0) + right["recall"]) / 2}
    averaged = sk.precision_recall_fscore_support(y, alerts, average=rng.choice(["macro", "weighted"]))
    yield "averaged-over-classes", dict(zip(("precision", "recall", "f1"), averaged, strict=False))
    yield "undefined-as-zero", {"precision": sk.precision_score(y, alerts)}
    yield "hard-labels", of_scores(y, alerts)
    yield "trapezoid-ap", {"average_precision": sk.auc(recall, precision)}
    yield "brier-sum", {"brier": ((p - y) ** 2).sum()}
    yield "brier-root", {"brier": sk.root_mean_squared_error(y, p)}
    yield "brier-absolute", {"brier": sk.mean_absolute_error(y, p)}
    yield "brier-doubled", {"brier": ((np.c_[1 - p, p] - np.c_[1 - y, y]) ** 2).sum(axis=1).mean()}
    yield "log-base", {"log_loss": -rng.choice([np.log2, np.log10])(np.where(y, p, 1 - p)).mean()}
    yield "inverted-costs", {"cost": MISS * right["fp"] + right["fn"]}
    yield "reversed-scores", of_alerts(y, 1 - p >= cut) | of_scores(y, 1 - p)


def _threshold_slips(validation: Split, test: Split) -> Iterator[tuple[str, float]]:
    def best(rule: str, split: Split) -> float:
        return float(students.choose(students.HABITS["pr curve"], students.pr_curve(split), rule, split.labels))

    curve = students.pr_curve(validation)
    yield from (
        ("tuned-on-test", best("min_cost", test)),
        ("wrong-rule", best("max_f1", validation)),
        ("default-threshold", 0.5),
    )
    yield "inverted-costs", float(curve.thresholds[(MISS * curve.fp - curve.tp).argmin()])
    yield "wrong-positive-class", best("min_cost", Split(1 - validation.labels, 1 - validation.scores))


def simulate(seed: int) -> list[dict]:
    warnings.simplefilter("ignore")
    rng, rows = np.random.default_rng(seed), []
    size, centre = int(rng.choice([60, 200, 1000, 4000])), rng.uniform(-2, 0)
    logits = rng.normal(centre, 1.5, (2, size))
    validation, test = (
        Split((rng.random(size) < expit(z)).astype(int), expit(z + rng.normal(0, 0.5, size))) for z in logits
    )
    cut = 1.0 if seed % 10 == 0 else round(rng.uniform(0.1, 0.45), 2)
    table = pd.concat(
        pd.DataFrame({"split": n, "label": s.labels, "score": s.scores})
        for n, s in (("validation", validation), ("test", test))
    )
    costs = {"miss": MISS, "false_alarm": 1}
    questions = [
        {"id": f"q{n}", "kind": "metrics", "split": "test", "threshold": cut, "ask": ask, "costs": costs}
        for n, ask in enumerate(ASKS)
    ]
    questions.append({"id": "cutoff", "kind": "threshold", "rule": {"name": "min_cost", **costs}})
    right = of_alerts(test.labels, test.scores >= cut) | of_scores(*test)
    with tempfile.TemporaryDirectory() as folder:
        plan = write_assignment(Path(folder), "slips", {"file": "d.csv"}, questions, table)

        def marked(values: dict, cutoff: object = "?") -> list:
            written = {
                name: value if value is None or name in CELLS else float(f"{value:.4g}")
                for name, value in values.items()
            }
            return hand_in(
                plan,
                {f"q{n}": {name: written[name] for name in ask} for n, ask in enumerate(ASKS)} | {"cutoff": cutoff},
            ).questions

        def record(made: str, fields: list) -> None:
            codes = {code for field in fields for code in field.diagnoses}
            rows.append(
                {
                    "made": made,
                    "named": made in codes,
                    "offered": len(codes),
                    "wrong": any(f.status == "incorrect" for f in fields),
                }
            )

        for question in marked(right)[:-1]:
            record("none", question.fields)
        for code, values in _slips(*test, cut, validation, right, rng):
            for question in marked(right | values)[:-1]:
                record(code, question.fields)
        for code, value in _threshold_slips(validation, test):
            record(code, marked(right, value)[-1].fields)
        for name in RATIOS + OF_SCORES:
            for question in marked(right | {name: math.floor(rng.random() * 1000) / 1000})[:-1]:
                record("random", [field for field in question.fields if field.name == name])
    return rows


def summary(results: pd.DataFrame) -> dict[str, pd.Series]:
    made = results[results["wrong"] & ~results["made"].isin(["none", "random"])]
    right, random = results[results["made"] == "none"], results[results["wrong"] & (results["made"] == "random")]
    return {
        "the right code is offered": made["named"],
        "at most two are offered": made["offered"] <= 2,
        "a right answer is faulted or diagnosed": right["wrong"] | (right["offered"] > 0),
        "a random ratio is given a cause": random["offered"] > 0,
    }


@click.command()
@click.option("--seed", default=9000)
@click.option("--worlds", default=400)
def main(seed: int, worlds: int) -> None:
    results = pd.DataFrame(in_parallel(simulate, range(seed, seed + worlds)))
    for name, flags in summary(results).items():
        print(f"{name}: {share(flags)}")
    print(
        results[results["wrong"] & (results["made"] != "random")]
        .groupby("made")["named"]
        .agg(["mean", "size"])
        .sort_values("mean")
        .head(5)
    )


if __name__ == "__main__":
    main()
