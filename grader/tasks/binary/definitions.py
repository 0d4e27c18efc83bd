"""Every metric that a question can ask for: its names, what it needs and how it is computed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from grader.records.text import show
from grader.tasks.binary.counts import Counts, ratio
from grader.tasks.binary.sweep import Sweep

Needs = Literal["labels", "decisions", "ranking", "probabilities"]
Quality = Literal["roc_auc", "average_precision", "brier", "log_loss", "accuracy", "balanced_accuracy", "f1", "mcc"]
"""The metrics by which one model is compared with another."""
LOSSES = frozenset({"brier", "log_loss"})


class MetricInputs(NamedTuple):
    """All that a metric may read: one split at one threshold."""

    counts: Counts
    sweep: Sweep | None = None
    prior: float | None = None
    beta: float = 1
    miss: float = 1
    false_alarm: float = 1

    def value(self, metric: str) -> float | None:
        return METRICS[metric].compute(self)

    def recounted(self, counts: Counts) -> "MetricInputs":
        return MetricInputs(counts, *self[1:])

    def conventions(self, metric: str) -> tuple[float | None, ...]:
        """Give the value, and after it any other that a standard convention yields."""
        value = self.value(metric)
        if metric in ("f1", "fbeta") and self.counts.tp == 0 and value is not None:
            return value, None  # As a harmonic mean of precision and recall, this is 0/0.
        if metric == "mcc" and value is None:
            return None, 0.0  # Its limit, and what scikit-learn returns.
        if metric == "log_loss" and self.sweep is not None:
            return self.sweep.log_losses
        return (value,)

    def working(self, metric: str) -> str:
        """Show the formula with this case's numbers in it."""
        formula = METRICS[metric].formula
        numbers = dict(zip(("TP", "FP", "FN", "TN"), self.counts, strict=True))
        terms = {**numbers, "N": self.counts.rows, "β": self.beta, "miss": self.miss, "false_alarm": self.false_alarm}
        if not re.search(r"\b(TP|FP|FN|TN)\b", formula):
            return f"{formula[0].upper()}{formula[1:]}: {show(self.value(metric))}."
        filled = re.sub(r"β|\b(?:TP|FP|FN|TN|N|miss|false_alarm)\b", lambda term: show(terms[term[0]]), formula)
        return f"{formula} = {filled} = {show(self.value(metric))}."


@dataclass(frozen=True)
class Metric:
    label: str
    needs: Needs
    formula: str
    compute: Callable[[MetricInputs], float | None]
    aliases: str = ""
    is_count: bool = False


def _cell(index: int, label: str, formula: str) -> Metric:
    name = label.replace(" ", "")
    return Metric(
        label, "decisions", formula, lambda inputs: inputs.counts[index], f"{name} {name[:-1]}", is_count=True
    )


def _of_scores(name: str, label: str, needs: Needs, formula: str, aliases: str) -> Metric:
    return Metric(label, needs, formula, lambda inputs: getattr(inputs.sweep, name), aliases)


def _baseline_brier(inputs: MetricInputs) -> float | None:
    positives, negatives, rows = inputs.counts.positives, inputs.counts.negatives, inputs.counts.rows
    prior = positives / rows if inputs.prior is None else inputs.prior
    return (positives * (1 - prior) ** 2 + negatives * prior**2) / rows


# fmt: off
METRICS: dict[str, Metric] = {
    "tp": _cell(0, "true positives", "the positives that get an alert"),
    "fp": _cell(1, "false positives", "the negatives that get an alert"),
    "fn": _cell(2, "false negatives", "the positives that get no alert"),
    "tn": _cell(3, "true negatives", "the negatives that get no alert"),
    "accuracy": Metric("accuracy", "decisions", "(TP + TN) / N",
                       lambda c: ratio(c.counts.tp + c.counts.tn, c.counts.rows), "acc accuracyscore"),
    "precision": Metric("precision", "decisions", "TP / (TP + FP)",
                        lambda c: c.counts.precision, "ppv positivepredictivevalue precisionscore"),
    "recall": Metric("recall", "decisions", "TP / (TP + FN)",
                     lambda c: c.counts.recall, "sensitivity tpr truepositiverate recallscore"),
    "specificity": Metric("specificity", "decisions", "TN / (TN + FP)",
                          lambda c: c.counts.specificity, "tnr truenegativerate"),
    "false_positive_rate": Metric("false-positive rate", "decisions", "FP / (FP + TN)",
                                  lambda c: ratio(c.counts.fp, c.counts.negatives), "fpr"),
    "balanced_accuracy": Metric("balanced accuracy", "decisions", "(TP / (TP + FN) + TN / (TN + FP)) / 2",
                                lambda c: c.counts.balanced_accuracy, "balancedacc balancedaccuracyscore"),
    "f1": Metric("F1", "decisions", "2·TP / (2·TP + FP + FN)", lambda c: c.counts.fbeta(1), "f1score fmeasure"),
    "fbeta": Metric("F-beta", "decisions", "(1 + β²)·TP / ((1 + β²)·TP + β²·FN + FP)",
                    lambda c: c.counts.fbeta(c.beta), "fbetascore"),
    "mcc": Metric("MCC", "decisions", "(TP·TN − FP·FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN))",
                  lambda c: c.counts.mcc, "matthews matthewscorrcoef"),
    "alerts": Metric("number of alerts", "decisions", "TP + FP",
                     lambda c: c.counts.alerts, "flagged nalerts predictedpositives", is_count=True),
    "alert_fraction": Metric("alert fraction", "decisions", "(TP + FP) / N",
                             lambda c: ratio(c.counts.alerts, c.counts.rows), "alertrate"),
    "cost": Metric("total cost", "decisions", "miss·FN + false_alarm·FP",
                   lambda c: c.miss * c.counts.fn + c.false_alarm * c.counts.fp, "totalcost"),
    "rows": Metric("number of rows", "labels", "all the rows, of both classes",
                   lambda c: c.counts.rows, "n total samplesize", is_count=True),
    "positives": Metric("number of positives", "labels", "the rows whose label is positive",
                        lambda c: c.counts.positives, "npositives support", is_count=True),
    "negatives": Metric("number of negatives", "labels", "the rows whose label is negative",
                        lambda c: c.counts.negatives, "nnegatives", is_count=True),
    "prevalence": Metric("prevalence", "labels", "the share of rows whose label is positive",
                         lambda c: ratio(c.counts.positives, c.counts.rows), "baserate"),
    "baseline_accuracy": Metric("baseline accuracy", "labels", "the share of rows in the larger class",
                                lambda c: ratio(max(c.counts.positives, c.counts.negatives), c.counts.rows),
                                "majorityaccuracy"),
    "baseline_brier": Metric("baseline Brier score", "labels",
                             "the Brier score of giving every row the training prevalence", _baseline_brier),
    "roc_auc": _of_scores("roc_auc", "ROC AUC", "ranking",
                          "the share of positive–negative pairs in which the positive scores higher, a tie being half",
                          "auc auroc aucroc rocaucscore"),
    "average_precision": _of_scores("average_precision", "average precision", "ranking",
                                    "the sum over thresholds of precision times the step in recall",
                                    "ap prauc auprc averageprecisionscore"),
    "brier": _of_scores("brier", "Brier score", "probabilities",
                        "the mean of (probability − label)²", "brierscore brierscoreloss"),
    "log_loss": _of_scores("log_loss", "log loss", "probabilities",
                           "the mean of −ln(probability given to what happened)", "crossentropy"),
}
# fmt: on


def quality(sweep: Sweep, metric: Quality) -> float | None:
    """Measure a model. Metrics of decisions are for submitted labels, which are 0 and 1."""
    return MetricInputs(sweep.at(0.5), sweep).value(metric)
