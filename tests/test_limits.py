"""Input past a limit is refused, clearly."""

import io
import zipfile

import openpyxl
import pytest
from kit import built_in, codes, submit, zipped

from grader.reading import limits


def far_corner():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "id", 1
    book.save(buffer)
    return buffer.getvalue()


def swelling(name, megabytes):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w") as member,
    ):
        for _ in range(megabytes):
            member.write(bytes(limits.MB))
    return buffer.getvalue()


OVER_THE_LIMIT = {
    "5,000,000 bytes": lambda: {"answers.json": b" " * (limits.ANSWERS_BYTES + 1)},
    "64 levels": lambda: {"answers.json": b"[" * 4_000_000},
    "5,000,000 rows": lambda: {"predictions.csv": b"id,p\n" + b"a,1\n" * (limits.TABLE_ROWS + 1)},
    "2,000 columns": lambda: {"predictions.csv": b"id" + b",p" * 3000},
    "50,000,000 cells": lambda: {"predictions.csv": b"id" + b",p" * 1500 + b"\n" * 1_000_000},
    "5,000,000 cells": lambda: {"predictions.xlsx": far_corner()},
    "180,000,000 bytes": lambda: {"work.zip": swelling("predictions.csv", 181)},
    "500,000,000 bytes when unpacked": lambda: {"work.zip": swelling("other.bin", 501)},
    "10,000 files": lambda: {"work.zip": zipped(dict.fromkeys(map(str, range(10_001)), ""))},
    "3 zips": lambda: {
        "a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({"answers.json": "{}"})})})})
    },
}


@pytest.mark.parametrize("limit", OVER_THE_LIMIT)
def test_each_limit(limit):
    report = submit(built_in("cancer-screen"), OVER_THE_LIMIT[limit]())
    (refusal,) = [finding for finding in report.findings if finding.code == "too-large"]
    assert report.status == "invalid" and f"more than {limit}" in refusal.message


def test_an_archive_is_never_extracted(tmp_path):
    report = submit(built_in("fraud-metrics"), {"work.zip": zipped({"../answers.json": {"cost": 0.0099}})})
    assert report.score == 2
    assert not list(tmp_path.iterdir()) and not (tmp_path.parent / "answers.json").exists()


def test_a_damaged_archive():
    assert codes(submit(built_in("fraud-metrics"), {"work.zip": zipped({"answers.json": "{}"})[:40]})) == [
        "bad-archive",
        "missing-file",
    ]
