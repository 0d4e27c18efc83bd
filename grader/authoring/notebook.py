"""The starter notebook of a release."""

import json
import re

from grader.authoring.bundling import WHEEL
from grader.course.assignment import Assignment

_INSTALL = f'''# Installs the grader. On Colab, first upload this folder as a zip: it is unpacked here.
import os, pathlib, zipfile
for archive in [] if os.path.exists("{WHEEL}") else pathlib.Path().glob("*.zip"):
    for name in zipfile.ZipFile(archive).namelist():
        if pathlib.PurePath(name).name == "{WHEEL}":
            if not os.path.exists(name):
                zipfile.ZipFile(archive).extractall()
            os.chdir(os.path.dirname(name) or ".")
%pip install --quiet {WHEEL}'''


def notebook(assignment: Assignment, handout: str, student: str | None) -> bytes:
    plan, tables = assignment.plan, {name: data for name, data in assignment.data.items() if data.header}
    variables = {name: re.sub(r"\W", "_", f"data_{name}") if len(tables) > 1 else "data" for name in tables}
    loading = ["import numpy as np", "import pandas as pd", "", "import grader", ""]
    loading += [
        f'{variables[name]} = pd.read_csv("fixtures/{name}.csv", dtype={{{data.header[0]!r}: str}})'
        for name, data in tables.items()
    ]
    work = [f"answers = {json.dumps(assignment.form.template(), indent=4, ensure_ascii=False)}"]
    arguments = f'"{plan.id}", answers=answers' + (f", student={student!r}" if student else "")
    if assignment.requests:
        examples = (
            f'predictions["{r.file}"] = '
            f"pd.DataFrame({{{', '.join(f'{c!r}: ...' for c in ('id', *(r.columns or [r.data.output])))}}})"
            for r in assignment.requests
        )
        work[:0] = ["predictions = {}", *(f"# {example}" for example in examples), ""]
        arguments += ", predictions=predictions"
    sources = [
        ("code", _INSTALL),
        ("markdown", handout),
        ("code", "\n".join(loading).strip()),
        ("code", "\n".join(work)),
    ]
    sources += [
        ("code", f"grader.check({arguments})"),
        ("code", f"# Writes the files to hand in.\ngrader.save({arguments})"),
    ]
    cells: list[dict[str, object]] = [
        {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": source}
        | ({"outputs": [], "execution_count": None} if kind == "code" else {})
        for number, (kind, source) in enumerate(sources)
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps(
        {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": cells}, indent=1
    ).encode()
