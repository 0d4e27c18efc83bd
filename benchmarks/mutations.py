"""Do the tests notice a small wrong edit to the code that gives marks?

    python -m benchmarks.mutations

Edits are drawn at random from all that are possible. Each is made in a copy of the project, and meets the tests that
run its line, quickest first, up to a time budget. The share caught is therefore a lower bound for the whole suite.
"""

import ast
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click
from coverage import CoverageData

ROOT = Path(__file__).parent.parent
TARGETS = (
    "grader/engine/*.py",
    "grader/questions/**/*.py",
    "grader/classroom/final.py",
    "grader/classroom/history.py",
    "grader/classroom/marks.py",
    "grader/classroom/matching.py",
    "grader/tasks/tolerance.py",
    "grader/tasks/binary/counts.py",
    "grader/tasks/binary/definitions.py",
    "grader/tasks/binary/rules.py",
    "grader/tasks/binary/sweep.py",
)
NOT_MARKING = {"instructions", "blind_spots", "explain_shortfall", "charts", "hints"}
"""Functions and modules that only write prose or draw."""
SWAPS: dict[type, type] = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
    ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip
SLACK = re.compile(r"e-\d|0\.0001|_NOISE|_HALF")
"""Where a comparison allows for float noise, `<` and `<=` mean the same. Such a comparison is reversed instead."""
OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}


class Mutation(NamedTuple):
    path: str
    line: int
    start: int
    """The offset in bytes of the expression that is replaced."""
    old: str
    new: str


def _edited(node: ast.AST) -> ast.AST | None:
    """Give the one small edit that this expression allows."""
    if isinstance(node, ast.Compare) and SLACK.search(ast.unparse(node)):
        return ast.UnaryOp(ast.Not(), node)
    if isinstance(node, ast.Compare):
        return ast.Compare(node.left, [SWAPS[type(node.ops[0])](), *node.ops[1:]], node.comparators)
    if isinstance(node, ast.BinOp) and type(node.op) in SWAPS:
        return ast.BinOp(node.left, SWAPS[type(node.op)](), node.right)
    if isinstance(node, ast.BoolOp):
        return ast.BoolOp(SWAPS[type(node.op)](), node.values)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return node.operand
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in OPPOSITES:
        return ast.Call(ast.Name(OPPOSITES[node.func.id]), node.args, node.keywords)
    return None


def _logic(node: ast.AST) -> Iterator[ast.AST]:
    """Walk the code, leaving out the wording of messages."""
    if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.FunctionDef) and node.name in NOT_MARKING):
        return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _logic(child)


def mutations_of(path: Path) -> Iterator[Mutation]:
    source = path.read_text(encoding="utf-8")
    lines = source.encode().splitlines(keepends=True)
    for node in _logic(ast.parse(source)):
        if isinstance(node, ast.expr) and (edited := _edited(node)):
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            old = ast.get_source_segment(source, node) or ""
            yield Mutation(path.relative_to(ROOT).as_posix(), node.lineno, start, old, f"({ast.unparse(edited)})")


def survey(folder: Path) -> None:
    """Run the suite once, to learn which tests run which line and how long each takes."""
    command = [sys.executable, "-m", "pytest", "-n", "auto", "--cov=grader", "--cov-context=test", "--cov-report="]
    command += ["--deselect=tests/test_histories.py", "--durations=0", "--durations-min=0"]
    environment = os.environ | {"COVERAGE_FILE": str(folder / "coverage")}
    output = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=True).stdout
    rows = (line.split(maxsplit=2) for line in output.splitlines() if "s call " in line)
    (folder / "seconds.json").write_text(json.dumps({test: float(time[:-1]) for time, _, test in rows}))


def tests_for(mutation: Mutation, folder: Path, budget: float) -> list[str]:
    coverage, seconds = CoverageData(str(folder / "coverage")), json.loads((folder / "seconds.json").read_text())
    coverage.read()
    contexts = coverage.contexts_by_lineno(str(ROOT / mutation.path)).get(mutation.line, [])
    # A line that runs on import belongs to no test, so any may notice it.
    running_it = {context.rpartition("|")[0] for context in contexts}.intersection(seconds) or set(seconds)
    chosen, spent = [], 0.0
    for test in sorted(running_it, key=lambda name: (seconds[name], name)):
        if spent < budget:
            chosen.append(test)
            spent += seconds[test]
    return chosen


def is_caught(mutation: Mutation, tests: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as place:
        copy = Path(place) / "project"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*"))
        source = (copy / mutation.path).read_bytes()
        end = mutation.start + len(mutation.old.encode())
        (copy / mutation.path).write_bytes(source[: mutation.start] + mutation.new.encode() + source[end:])
        command = [sys.executable, "-m", "pytest", "-x", "--tb=no", *tests]
        environment = os.environ | {"PYTHONPATH": str(copy)}
        result = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True, check=False)
    if result.returncode and "FAILED" not in result.stdout and "ERROR tests" not in result.stdout:
        raise click.ClickException(f"pytest did not run:\n{result.stdout}{result.stderr}")
    return result.returncode != 0


@click.command()
@click.option("--seed", default=4)
@click.option("--count", default=100)
@click.option("--budget", default=20.0, help="Seconds of tests for each edit.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the survey here, and use it again.")
def main(seed: int, count: int, budget: float, keep: Path | None) -> None:
    paths = sorted(path for target in TARGETS for path in ROOT.glob(target) if path.stem not in NOT_MARKING)
    possible = [mutation for path in paths for mutation in mutations_of(path)]
    drawn = random.Random(seed).sample(possible, count)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = keep or Path(scratch)
        if not (folder / "seconds.json").exists():
            folder.mkdir(exist_ok=True)
            survey(folder)
        verdicts = pool.map(is_caught, drawn, [tests_for(mutation, folder, budget) for mutation in drawn])
        caught = 0
        for mutation, verdict in zip(drawn, verdicts, strict=True):
            caught += verdict
            if not verdict:
                click.echo(f"Missed {mutation.path}:{mutation.line}: {mutation.old}  ->  {mutation.new}")
    click.echo(f"Caught {caught} of {count}, drawn from {len(possible)} possible edits.")


if __name__ == "__main__":
    main()
