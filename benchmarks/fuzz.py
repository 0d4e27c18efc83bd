"""Hands in damaged files. Any bytes must give a report that every format can show, and never the status `error`."""

import io
import json
import random
import zipfile
from collections import Counter
from pathlib import Path

import click
import pandas as pd

from benchmarks.harness import LOADERS, in_parallel
from grader.course.definition import load_definition
from grader.course.folder import Course
from grader.engine.grading import grade
from grader.engine.views import view
from grader.records.submission import File, Submission
from grader.render.formats import render

ROOT = Path(__file__).parents[1]
TOKENS = b""", ; | " ' { } [ ] : \\ # - . e % / nan inf -inf null true 1e999 1e-999 \\ud800 id label 0 1""".split()
TOKENS += [b"PK\x03\x04", b"<b>"]
TOKENS += [b" ", b"\t", b"\n", b"\r", b"\0", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1b[2J", b"9" * 400, "²٣é".encode()]
VALUES = [
    None,
    True,
    -1,
    0,
    1,
    0.5,
    1e308,
    -1e308,
    1e300,
    1e39,
    1e99,
    5e-324,
    1e-300,
    10**30,
    10**400,
    float("inf"),
    -float("inf"),
    float("nan"),
]
VALUES += [
    "",
    "?",
    "0/0",
    "1/0",
    "1e9999",
    "inf%",
    "inf/inf",
    "1,234",
    "\ud800",
    "\x1b[31m",
    "a",
    "max_f1",
    [],
    {},
    [[]],
    [None],
    [1, "a"],
    {"a": {"b": 1}},
]


def _damaged(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        place = rng.randrange(min(len(data), rng.choice([30, 300, 10**9])) + 1)
        piece = rng.choice([rng.choice(TOKENS), rng.randbytes(rng.randrange(4)), data[: rng.randrange(60)]])
        data = data[:place] + piece + data[place + rng.choice([0, 0, 0, 1, 1, 8, 8, 10**9]) :]
    return data if rng.random() < 0.9 else data.replace(rng.choice([b",", b"\n", b".", b"0"]), rng.choice(TOKENS[:-2]))


def _odd_values(node: object, rng: random.Random, rate: float) -> object:
    if rng.random() < rate:
        return rng.choice(VALUES)
    if isinstance(node, dict):
        return {key: _odd_values(value, rng, rate) for key, value in node.items()}
    return [_odd_values(value, rng, rate) for value in node] if isinstance(node, list) else node


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _workbook_parts(table: bytes) -> dict[str, bytes]:
    buffer = io.BytesIO()
    pd.read_csv(io.BytesIO(table)).head(300).to_excel(buffer, index=False)
    with zipfile.ZipFile(buffer) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "docProps/core.xml"}


def _mutant(files: dict[str, bytes], workbook: dict[str, bytes] | None, rng: random.Random) -> dict[str, bytes]:
    name, way = rng.choice(sorted(files)), rng.random()
    if way < 0.3:
        return files | {
            "answers.json": json.dumps(
                _odd_values(json.loads(files["answers.json"]), rng, rng.choice([0.03, 0.2]))
            ).encode()
        }
    if way < 0.4:
        return {"work.zip": _damaged(_zipped(files), rng)}
    if way < 0.5 and workbook:
        part = rng.choice(sorted(workbook))
        return files | {"predictions.csv": _zipped(workbook | {part: _damaged(workbook[part], rng)})}
    if way < 0.55:
        return files | {"answers.md": _damaged(b"## advice\nText\n## 06.2d\nMore", rng)}
    return files | {name: rng.randbytes(rng.randrange(200)) if way < 0.6 else _damaged(files[name], rng)}


def fuzz(seed: int, cases: int = 1000) -> list[str]:
    course, rng = Course(ROOT), random.Random(seed)
    name = course.ids()[seed % len(course.ids())]
    files = {path.name: path.read_bytes() for path in (ROOT / "fixtures/examples" / name / "right").iterdir()}
    workbook, statuses = _workbook_parts(files["predictions.csv"]) if "predictions.csv" in files else None, []
    for case in range(cases):
        mutant = _mutant(files, workbook, rng)
        report = grade(
            LOADERS.loader_for(load_definition(course, name)),
            Submission(tuple(File.of(*item) for item in mutant.items())),
            figures=True,
        )
        json.loads(report.model_dump_json(), parse_constant=int)  # Fails on NaN and Infinity.
        for output_format in ("text", "markdown", "html"):
            assert b"\x1b" not in render(view(report, "staff"), output_format).encode()
        statuses.append(f"error at seed {seed}, case {case}: {report.error}" if report.error else report.status)
    return statuses


@click.command()
@click.option("--seed", default=9000)
@click.option("--thousands", default=100)
def main(seed: int, thousands: int) -> None:
    for status, count in Counter(in_parallel(fuzz, range(seed, seed + thousands))).most_common(30):
        print(f"{count:>8,}  {status}")


if __name__ == "__main__":
    main()
