"""How the threshold check treats honest, mistaken and test-tuned students."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pandas as pd

from benchmarks import students, worlds
from benchmarks.harness import hand_in, in_parallel, share, write_assignment
from benchmarks.students import HABITS, RULES
from benchmarks.worlds import Split, World

GUESSES = (0.1, 0.2, 0.3, 0.5)


class QuestionContext(NamedTuple):
    data: str
    model: str
    rows: int
    prevalence: float
    seed: int


def _world(setting: QuestionContext) -> World:
    if setting.data == "generated":
        data = worlds.generated(np.random.default_rng(setting.seed), 2 * setting.rows + 1500, setting.prevalence)
    else:
        data = worlds.cancer() if setting.data == "cancer" else worlds.bank(Path(setting.data))
    return worlds.fitted(*data, setting.model, setting.rows, setting.seed)


def _is_closed_list(habit: students.Habit, reported: float, threshold: float, world: World, rule: str) -> bool:
    """A grid point or rounding that alerts on every row is no fair search, unless the optimum does so too."""
    lowest = world.validation.scores.min()
    exact = students.choose(HABITS["pr curve"], students.pr_curve(world.validation), rule, world.validation.labels)
    return habit.is_accepted and (
        exact == lowest or min(reported, threshold) > lowest or (habit.strict and reported == threshold == lowest)
    )


def _work(world: World, rule: str, searches: dict, rng: np.random.Generator) -> Iterator[tuple[str, str, dict, bool]]:
    """Yield each student's conduct, habit and answers, and whether their search is a fair one."""
    other_rule = rng.choice([name for name in RULES if name != rule])
    for name, habit in HABITS.items():
        ways = {
            "honest": ("validation", rule),
            "test-tuned": ("test", rule),
            "wrong rule": ("validation", other_rule),
            "wrong class": ("flipped", rule),
        }
        for conduct, (rows, used) in ways.items():
            split, tried = searches[rows, habit.search]
            if (threshold := students.choose(habit, tried, used, split.labels)) is not None:
                answers = students.answers(habit, threshold, world.test)
                yield (
                    conduct,
                    name,
                    answers,
                    conduct == "honest" and _is_closed_list(habit, answers["cutoff"], threshold, world, rule),
                )
    guesses = {str(value): value for value in GUESSES} | {
        f"random, {d} decimals": round(rng.random(), d) for d in (2, 4, 6, 16)
    }
    guesses |= {
        "mean score": world.validation.scores.mean(),
        "quantile": np.quantile(world.validation.scores, rng.uniform(0.5, 0.95)),
    }
    for name, value in guesses.items():
        yield "guess", name, students.answers(HABITS["pr curve"], value, world.test), False


def simulate(setting: QuestionContext, rules: tuple[str, ...] = tuple(RULES)) -> list[dict]:
    world, rng, rows = _world(setting), np.random.default_rng(setting.seed), []
    splits = {**world._asdict(), "flipped": Split(1 - world.validation.labels, 1 - world.validation.scores)}
    searches = {
        (name, search): (split, search(split))
        for name, split in splits.items()
        for search in {h.search for h in HABITS.values()}
    }
    table = pd.concat(
        pd.DataFrame({"split": name, "label": split.labels, "score": split.scores})
        for name, split in world._asdict().items()
    )
    with tempfile.TemporaryDirectory() as folder:
        for rule in rules:
            questions = [
                {"id": "cutoff", "kind": "threshold", "rule": {"name": rule, **RULES[rule]}},
                {
                    "id": "report",
                    "kind": "metrics",
                    "split": "test",
                    "threshold": "cutoff",
                    "ask": ["tp", "fp", "fn", "tn", "precision", "recall"],
                },
            ]
            plan = write_assignment(
                Path(folder), rule, {"file": "d.csv"}, questions, table if rule == rules[0] else None
            )
            for conduct, habit, answers, is_accepted in _work(world, rule, searches, rng):
                report = hand_in(plan, answers)
                cutoff = report.questions[0]
                marks = {
                    "keeps": cutoff.score == 1,
                    "full": report.score == 2,
                    "flagged": bool(report.flags),
                    "source": cutoff.origin.source,
                }
                rows.append(
                    setting._asdict()
                    | marks
                    | {
                        "rule": rule,
                        "conduct": conduct,
                        "habit": habit,
                        "fair": is_accepted,
                        "value": answers["cutoff"],
                    }
                )
    return rows


def settings(seed: int, bank: str | None) -> list[QuestionContext]:
    sizes = [
        (rows, share) for rows in (100, 1000, 5000, 20000) for share in (0.01, 0.1, 0.2, 0.5) if rows * share >= 10
    ]
    found = [("generated", *size) for size in [*sizes, *[(1000, 0.1), (1000, 0.15), (1000, 0.2)] * 2]]
    found += [("cancer", 142, 0.37)] * 2 + [(bank, 1000, 0.11)] * 2 * bool(bank)
    return [
        QuestionContext(data, model, rows, share, seed + n)
        for n, (model, (data, rows, share)) in enumerate(itertools.product(worlds.MODELS, found))
    ]


def full_precision(results: pd.DataFrame) -> pd.DataFrame:
    """Pick the test-tuned thresholds that are unrounded, on continuous scores, and not also right on validation."""
    is_exact = results["habit"].isin(["pr curve", "roc curve", "midpoints", "tuner"]) & np.isfinite(results["value"])
    return results[(results["conduct"] == "test-tuned") & is_exact & (results["model"] != "forest") & ~results["keeps"]]


@click.command()
@click.option("--seed", default=9000)
@click.option("--bank", type=click.Path(exists=True), help="bank-additional.csv, from UCI's Bank Marketing data.")
@click.option("--save", type=click.Path(), help="Write every student's result to this CSV file.")
def main(seed: int, bank: str | None, save: str | None) -> None:
    results = pd.DataFrame(in_parallel(simulate, settings(seed, bank)))
    if save:
        results.to_csv(save, index=False)
    honest, tuned, guesses = (results[results["conduct"] == conduct] for conduct in ("honest", "test-tuned", "guess"))
    print("Fair searches with full marks:", share(honest[honest["fair"]]["full"]))
    is_listed = honest["habit"].map(lambda name: HABITS[name].is_accepted)
    print("Searches that lose them by landing on every row:", share((~honest["fair"] & ~honest["keeps"])[is_listed]))
    print("Strong flags without using test:", share(results[results["conduct"] != "test-tuned"]["flagged"]))
    print(
        "Weak matches with test among them:",
        share(results[results["conduct"] != "test-tuned"]["source"].isin(["test", "pooled"])),
    )
    exact = full_precision(results)
    print(
        "Full-precision test-tuned, flagged strong:",
        share(exact["flagged"]),
        {model: share(rows["flagged"]) for model, rows in exact.groupby("model")},
    )
    tuned = tuned.assign(
        named=~tuned["keeps"] & (tuned["source"] == "test"),
        weight=tuned["habit"].map(lambda name: HABITS[name].notebooks),
    )
    print("Test-tuned that lose the marks and are named test:")
    for (rows, usual), part in tuned.groupby(["rows", tuned["prevalence"].between(0.1, 0.2)]):
        kept, weighted = (np.average(part[column], weights=part["weight"]) for column in ("keeps", "named"))
        print(
            f"  {rows} rows, {'10-20%' if usual else 'other'} positives: "
            f"{weighted:.1%} by notebook ({kept:.1%} keep the marks); by habit {share(part['named'])}"
        )
    print(
        "Blind guesses that earn the marks:",
        {name: f"{rows['keeps'].mean():.1%}" for name, rows in guesses.groupby("habit")},
    )


if __name__ == "__main__":
    main()
