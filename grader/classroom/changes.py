"""Who moved since the last run into this folder, and why."""

import json
import re
from pathlib import Path
from typing import Any

from grader.classroom.spreadsheet import number
from grader.model.errors import UsageError
from grader.model.text import points

HEADER = ("student", "status_before", "status", "score_before", "score", "why")
_STUDENT = re.compile(rb'"student":("(?:[^"\\]|\\.)*")')


def _why(before: dict[str, Any], after: dict[str, Any]) -> str:
    earlier, causes = {question["id"]: question for question in before["questions"]}, []
    if before["hashes"]["files"] != after["hashes"]["files"]:
        cause = "the submission changed"
    elif before["hashes"]["assignment"] != after["hashes"]["assignment"]:
        cause = "the assignment or its data changed"
    else:
        cause = "the rubric, the sealed labels or the grader changed"
    for question in after["questions"]:
        old = earlier.pop(question["id"], None)
        if old and old["score"] != question["score"]:
            by_marker = old["override"] != question["override"] and (
                question["override"] or before["hashes"] == after["hashes"]
            )
            causes.append(
                f"{question['id']}: {points(old['score'])} to {points(question['score'])} "
                f"({'a marker' if by_marker else cause})"
            )
        elif not old and before["questions"]:
            causes.append(f"{question['id']}: added")
    causes += [f"{name}: removed" for name in earlier if after["questions"]]
    penalties = [(report["lateness"] or {}).get("penalty", 0) for report in (before, after)]
    if penalties[0] != penalties[1]:
        causes.append(f"late penalty: {points(penalties[0])} to {points(penalties[1])}")
    return "; ".join(causes) or (
        "marking is complete" if (before["status"], after["status"]) == ("pending", "graded") else "the status changed"
    )


class Changes:
    """Holds only where each earlier report is, and reads one back when the new one differs."""

    def __init__(self, reports: Path, assignment: str) -> None:
        self._path, self.rows = reports, list[list[str]]()
        self._places: dict[str, tuple[int, int]] = {}
        self.is_rerun = reports.exists()
        if not self.is_rerun:
            return
        with reports.open("rb") as stream:
            offset = 0
            for line in stream:
                if match := _STUDENT.search(line):
                    self._places[json.loads(match[1])] = offset, hash(line)
                offset += len(line)
        if (first := self._read(0)) and first.get("assignment") != assignment:
            raise UsageError(
                f'{reports.parent} holds the results of "{first.get("assignment")}". '
                "Give each assignment a folder of its own."
            )

    def _read(self, offset: int) -> dict[str, Any] | None:
        with self._path.open("rb") as stream:
            stream.seek(offset)
            try:
                report: dict[str, Any] = json.loads(stream.readline())
            except ValueError:
                return None
        return report

    def add(self, student: str, line: bytes) -> None:
        offset, old_hash = self._places.pop(student, (None, None))
        if not self.is_rerun or old_hash == hash(line):
            return
        before, after = None if offset is None else self._read(offset), json.loads(line)
        if before is None:
            self.rows.append([student, "", after["status"], "", number(after["score"]), "new in this run"])
        elif (before["status"], before["score"]) != (after["status"], after["score"]):
            self.rows.append(
                [
                    student,
                    before["status"],
                    after["status"],
                    number(before["score"]),
                    number(after["score"]),
                    _why(before, after),
                ]
            )

    def finish(self) -> list[list[str]]:
        gone = [(student, self._read(offset)) for student, (offset, _) in self._places.items()]
        return self.rows + [
            [student, old["status"], "", number(old["score"]), "", "not in this run"] for student, old in gone if old
        ]
