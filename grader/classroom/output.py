"""The output folder. A run writes to a hidden folder in it, and moves the files into place once all are done."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.marks import MARKS
from grader.model.errors import UsageError

REPORTS, FEEDBACK, EVIDENCE = "reports.jsonl", "feedback", "evidence"
UNFINISHED = "UNFINISHED.txt"
# Left over from an earlier run, these would hold marks that are no longer true.
_OPTIONAL = ("class.html", "changes.csv", "gradebook.csv", "gradebook.xls", "gradebook.tsv", "moodle-feedback.zip")


def _in_use(path: Path) -> UsageError:
    return UsageError(
        f"{path} is open in another program, such as Excel, or is read-only. Close it and run again. Nothing was lost."
    )


@dataclass(frozen=True)
class Output:
    folder: Path
    stage: Path

    def marks(self) -> bytes | None:
        try:
            return (self.folder / MARKS).read_bytes()
        except FileNotFoundError:
            return None
        except PermissionError:
            raise _in_use(self.folder / MARKS) from None

    def _moves(self) -> list[str]:
        files = sorted(entry.name for entry in os.scandir(self.stage) if entry.is_file())
        for name in files:
            try:
                (self.folder / name).open("r+b").close()
            except FileNotFoundError:
                continue
            except PermissionError:
                raise _in_use(self.folder / name) from None
        pages = [
            f"{part}/{name}"
            for part in (FEEDBACK, EVIDENCE)
            if (self.stage / part).is_dir()
            for name in os.listdir(self.stage / part)
        ]
        # The next run tells who moved from the reports, so they go last.
        return sorted([*files, *pages], key=lambda name: (name != MARKS, name == REPORTS))

    def publish(self, marks_as_read: int) -> None:
        """Only renames from here on: they need no space, and each leaves either the old file or the new one."""
        if hash(self.marks()) != marks_as_read:
            raise UsageError(
                f"{MARKS} was saved while this run was under way. Run again, so that it counts. Nothing was changed."
            )
        moves = self._moves()
        if MARKS in moves:
            with (self.stage / MARKS).open("r+b") as stream:
                os.fsync(stream.fileno())
        stale = [f"{part}/{page.name}" for part in (FEEDBACK, EVIDENCE) for page in (self.folder / part).glob("*.html")]
        for part in {name.partition("/")[0] for name in moves if "/" in name}:
            (self.folder / part).mkdir(exist_ok=True)
        (self.folder / UNFINISHED).write_text(
            "A run stopped while it was replacing these files, so some may be older than others. Run it again.\n"
        )
        for name in moves:
            os.replace(f"{self.stage}/{name}", f"{self.folder}/{name}")
        for name in {*stale, *_OPTIONAL}.difference(moves):
            (self.folder / name).unlink(missing_ok=True)
        (self.folder / UNFINISHED).unlink()


@contextmanager
def writing(folder: Path) -> Iterator[Output]:
    from filelock import FileLock, Timeout

    is_ours = (folder / REPORTS).exists() or (folder / UNFINISHED).exists()
    for name in () if is_ours else (FEEDBACK, EVIDENCE, "grades.csv", *_OPTIONAL):
        if (folder / name).exists():
            raise UsageError(
                f"{folder / name} is not from an earlier run, and would be replaced. Name another folder for --out."
            )
    folder.mkdir(parents=True, exist_ok=True)
    # A stage of its own: the workers of a killed run may write to theirs for a moment longer.
    output = Output(folder, folder / f".stage-{os.getpid()}")
    try:
        with FileLock(folder / ".lock", timeout=0):
            for abandoned in folder.glob(".stage-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            try:
                for part in (FEEDBACK, EVIDENCE):
                    (output.stage / part).mkdir(parents=True)
                yield output
            finally:
                shutil.rmtree(output.stage, ignore_errors=True)
    except Timeout:
        raise UsageError(f"Another run is writing to {folder}. Wait for it to finish.") from None
