"""Says why predictions could not be used, from what the values themselves show. Each gives a hint."""

import re

import numpy as np

from grader.reading.names import number_named
from grader.reading.numbers import GROUPED
from grader.records.data import Dataset, Floats
from grader.records.text import excerpt, listed

USE_PROBA = "Use model.predict_proba(X)[:, 1]"
_TENSOR = re.compile(r"(tf\.)?tensor\(", re.IGNORECASE)


def of_cell(text: str) -> str:
    """Explain a cell that holds no number."""
    text = text.strip()
    if not text:
        return "pandas writes NaN as a blank. Assigning a Series with another index gives NaN; assign its .values."
    if text.lower() in ("nan", "na", "null", "none", "<na>"):
        return "The model gave no value for these rows. Look for missing features, or for a fit that diverged."
    if text.startswith("#"):
        return "This is a spreadsheet's error. Mend the formula, and save again."
    if _TENSOR.match(text):
        return "These are printed tensors, cut to a few digits. Convert them first, with .tolist() or .item()."
    if text.startswith(("[", "(", "{", "array(")):
        return "Each cell holds several values. Keep the positive class's alone, as in probabilities[:, 1]."
    if GROUPED.fullmatch(text) or GROUPED.fullmatch(text.replace(".", ",")):
        return "These marks may separate thousands, as when a spreadsheet misreads decimals. Save the file from code."
    return "Give each row one plain number, such as 0.25."


def of_label(text: str, data: Dataset) -> str:
    """Explain a cell that holds neither class."""
    advice = f"Write {listed(data.classes, 'or')} for each row."
    number = number_named(text)
    if number in (0, 1) or text.strip().lower() in ("true", "false"):
        return f"{excerpt(text)} could stand for either class, depending on how you encoded them. {advice}"
    if number is not None and 0 < number < 1:
        return f"These are probabilities, and this assignment takes decisions. {advice}"
    return advice if text.strip() and not _TENSOR.match(text) else f"{of_cell(text)} {advice}"


def of_range(values: Floats) -> str:
    """Explain values of which some lie outside 0 to 1."""
    values = values[~np.isnan(values)]
    share_outside, low, high = ((values < 0) | (values > 1)).mean(), values.min(), values.max()
    if len(values) > 2 and np.isin(values, (-1, 1, 2, 4)).all():
        return f"These are class labels. {USE_PROBA}, not predict(X); in R, ask predict for probabilities."
    if high <= 0:
        return "These look like logarithms of probabilities, as log_softmax and predict_log_proba give. Take exp."
    if share_outside < 0.5 and low > -0.75 and high < 1.75:
        return "These overshoot a little, as a regression on 0 and 1 does. Fit a classifier, or clip them."
    if share_outside < 0.02 or np.isinf(values).any():
        return "The other values are in range, so look at what is special about these rows."
    if low < 0:
        return (
            f"These look like logits or margins. {USE_PROBA}, not decision_function(X). "
            'In torch or Keras, apply the sigmoid; in R, predict with type = "response".'
        )
    if high > 1e4:
        return "These look like numbers whose decimal mark a spreadsheet dropped. Save the file from code."
    if high <= 100 and share_outside >= 0.5:
        return "If these are percentages, divide them by 100."
    return f"These may be odds, counts or another kind of score. {USE_PROBA}."
