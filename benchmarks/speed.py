"""Times the grader as whole processes, with every check on, against the instructor's own script where there is one."""

import compileall
import os
import shutil
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.timing import EXAMPLES, GRADER, HERE, Timer, prepare, run

FLOOR = [sys.executable, "-c", "import click, numpy, pydantic\nclass Model(pydantic.BaseModel): x: int"]


def _floor(script: list, *submissions: Path) -> list:
    return [sys.executable, HERE / "floor.py", script[-1], *submissions]


def _speed(place: Path) -> list:
    return ["speed", "--course", place / "course"]


class Bench(Timer):
    def __init__(self, folder: Path, seed: int, rounds: int, others: tuple[str, ...]) -> None:
        super().__init__(folder / "out", rounds, others)
        self.folder, self.seed = folder, seed

    def written(self, name: str, function: str, *arguments: object) -> Path:
        if not (place := self.folder / name).exists():
            prepare(function, place, *arguments)
        return place

    def made(self, students: int, rows: int, job: str = "binary") -> tuple[list, Path, list]:
        """Give the arguments that name the assignment, the class's folder, and the script's command."""
        place = self.written(f"{job}-{students}x{rows}", "classes.prediction_class", students, rows, self.seed, job)
        script = [sys.executable, HERE / "baseline.py", job, place / "course/fixtures/d.csv"]
        return _speed(place), place / "class", script

    def corner(self, name: str, size: int) -> Path:
        return self.written(f"{name}-{size}", f"corners.{name}", size, *([] if name == "variants" else [self.seed]))

    def batch(self, name: str, place: Path, source: str = "class", *, again: bool = False) -> None:
        self.time(name, "batch", *_speed(place), place / source, "--out", self.out, "--no-pages", again=again)

    def classes(self) -> None:
        for students, rows in ((500, 4000), (20, 100_000)):
            assignment, source, script = self.made(students, rows)
            batch = [*GRADER, "batch", "--out", self.out, *assignment]
            if not (zipped := source.with_suffix(".zip")).exists():
                shutil.make_archive(str(source), "zip", source)
            ours = {
                "--no-pages": [*batch, source, "--no-pages"],
                "with pages": [*batch, source],
                "zipped, --no-pages": [*batch, zipped, "--no-pages"],
                "the floor": _floor(script, *source.iterdir()),
            }
            self.compare(
                [*script, *sorted(source.iterdir())],
                {f"batch {students} x {rows}, {name}": command for name, command in ours.items()},
            )

    def tasks(self) -> None:
        for job in ("multiclass", "regression", "groups", "folds"):
            assignment, source, script = self.made(500, 4000, job)
            batch = [*GRADER, "batch", "--out", self.out, *assignment, source]
            ours = {f"{job}, --no-pages": [*batch, "--no-pages"], f"{job}, with pages": batch}
            ours[f"{job}, the floor"] = _floor(script, *source.iterdir())
            self.compare([*script, *sorted(source.iterdir())], ours)

    def single(self) -> None:
        assignment, source, script = self.made(9, 4000)
        api = (
            f"import grader; grader.check('speed', {str(source / 's00002')!r}, "
            f"course={str(assignment[-1])!r})._repr_html_()"
        )
        ours = {
            "check, predictions": [*GRADER, "check", *assignment, source / "s00002"],
            "API check, with its page": [sys.executable, "-c", api],
            "the floor": _floor(script, source / "s00002"),
        }
        self.compare([*script, source / "s00002"], ours)
        answers = [*GRADER, "check", "lateness-metrics", EXAMPLES / "lateness-metrics/miscounted"]
        self.compare(FLOOR, {"check, answers only": answers, "--help": [*GRADER, "--help"]})

    def variants(self) -> None:
        place = self.corner("variants", 500)
        self.batch("batch, 500 variants", place)
        self.time("check, a variant", "check", *_speed(place), place / "class/s00001", "--student", "s00001")
        self.time(
            "release, 600 variants", "release", *_speed(place), "--roster", place / "roster.csv", "--out", self.out
        )

    def questions(self) -> None:
        for count in (20, 200):
            for source in ("right", "wrong"):
                self.batch(f"100 students x {count} questions, all {source}", self.corner("questions", count), source)

    def columns(self) -> None:
        for count in (100, 1000):
            place = self.corner("columns", count)
            new = ["new", "speed", "--data", place / "table.csv", "--label", "outcome", "--course"]
            if not (place / "course").exists():
                run([*GRADER, *new, place / "course"])
            self.time(f"new, {count} columns", *new, self.out)
            self.time(f"verify, {count} columns", "verify", *_speed(place))
            self.time(f"start, {count} columns", "start", *_speed(place), self.out)

    def rows(self) -> None:
        for rows in (500_000, 5_000_000):
            assignment, source, script = self.made(5, rows)
            for name, student in {"right": "s00000", "test-tuned": "s00002", "shuffled": "s00004"}.items():
                self.time(f"grade, {rows:,} rows, {name}", "grade", *assignment, source / student)
            print(f"the floor: {self.medians(_floor(script, source / 's00004'))[0]}", flush=True)

    def untidy(self) -> None:
        for rows in (50_000, 500_000):
            place = self.corner("untidy", rows)
            for work in sorted(place.glob("*/s00000")):
                self.time(f"grade, {rows:,} rows, {work.parent.name}", "grade", *_speed(place), work)

    def essays(self) -> None:
        for students in (500, 5000):
            self.batch(f"a rerun with {students:,} essays", self.corner("essays", students), again=True)

    def scale(self) -> None:
        for name, size in (("classes", 5), ("classes", 50), ("groups", 5), ("groups", 50)):
            self.batch(f"50 students x {size} {name}", self.corner(name, size))
        assignment, source, _ = self.made(500, 4000)
        answers = shutil.copytree(EXAMPLES / "lateness-metrics", self.folder / "answers", dirs_exist_ok=True)
        for name, arguments, examples in (
            ("answer", ["lateness-metrics"], answers),
            ("prediction", assignment, source),
        ):
            for students in (1000, 10_000):
                if not (place := self.folder / f"{name}-{students}").exists():
                    prepare("classes.repeated", examples, place, students)
                self.time(f"{students:,} {name} files", "batch", *arguments, place, "--out", self.out, "--no-pages")

    def commands(self) -> None:
        large, table = self.made(20, 100_000)[0], ["--data", EXAMPLES.parent / "late-jobs.csv", "--label", "label"]
        self.time("demo", "demo")
        self.time("new --from late-jobs", "new", "own", "--from", "late-jobs", "--course", self.out)
        self.time("new --data, 7,000 rows", "new", "own", *table, "--course", self.out)
        for name, arguments in {"fraud-metrics": ["fraud-metrics"], "late-jobs": ["late-jobs"], "large": large}.items():
            self.time(f"start {name}", "start", *arguments, self.out)
            self.time(f"verify {name}", "verify", *arguments)
        self.time("release late-jobs", "release", "late-jobs", "--out", self.out)
        self.time("package gradescope late-jobs", "package", "gradescope", "late-jobs", "--out", self.out / "a.zip")

    def hooks(self) -> None:
        root = self.folder / "hook"
        for part in ("submission", "student", "repository"):
            shutil.copytree(EXAMPLES / "late-jobs/tuned-on-test", root / part, dirs_exist_ok=True)
        shutil.make_archive(str(root / "handin"), "zip", root / "student")
        (root / "submission_metadata.json").write_text("{}")
        os.environ["VPL_SUBFILES"] = " ".join(os.listdir(root / "student"))
        for platform in ("gradescope", "prairielearn", "autolab", "moodle-vpl", "github"):
            with tempfile.TemporaryDirectory() as scratch:
                package, unpacked = Path(scratch, "package.zip"), Path(scratch, "unpacked")
                run([*GRADER, "package", platform, "late-jobs", "--out", package])
                shutil.unpack_archive(package, unpacked)
                for archive in unpacked.glob("*.tar"):
                    shutil.unpack_archive(archive, unpacked)
                app = next(unpacked.rglob("grader.bin" if platform == "moodle-vpl" else "*.pyz"))
                place = root / "repository" if platform in ("moodle-vpl", "github") else root
                hook = [sys.executable, "-I", app, "hook", platform, "late-jobs", "--root", place]
                print(f"hook {platform}: {self.medians(hook)[0]}", flush=True)


PARTS = [
    "classes",
    "tasks",
    "single",
    "variants",
    "questions",
    "columns",
    "rows",
    "untidy",
    "essays",
    "scale",
    "commands",
    "hooks",
]


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--seed", default=2027)
@click.option("--rounds", default=5)
@click.option("--against", multiple=True, metavar="PYTHON", help="Time the grader that this Python has, too.")
@click.option("--keep", type=click.Path(path_type=Path, resolve_path=True), help="Keep the simulated work here.")
def main(parts: tuple[str, ...], seed: int, rounds: int, against: tuple[str, ...], keep: Path | None) -> None:
    compileall.compile_dir(HERE.parent / "grader", quiet=1)  # As pip does for any install but an editable one.
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(keep or Path(folder), seed, rounds, against)
        for part in parts or PARTS:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
