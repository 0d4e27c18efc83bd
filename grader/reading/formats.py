"""Names the formats that the grader does not read, so that a refusal can say what a file really is."""

from collections.abc import Iterable

from grader.records.text import excerpt

_ZIP = "Make a .zip, or hand in the files themselves."
_EXPORT = "Save what it holds under the handout's name and in its format."

# What it is, its extensions, how its bytes begin, and what to do.
_FORMATS: tuple[tuple[str, tuple[str, ...], tuple[bytes, ...], str], ...] = (
    ("a RAR archive", ("rar",), (b"Rar!\x1a",), _ZIP),
    ("a 7-Zip archive", ("7z",), (b"7z\xbc\xaf",), _ZIP),
    ("a tar archive", ("tar", "tgz", "tar.gz", "tar.bz2", "tar.xz"), (), _ZIP),
    ("compressed with gzip, as R's saveRDS and a name ending in .gz do", ("gz",), (b"\x1f\x8b",), _EXPORT),
    ("compressed with bzip2", ("bz2",), (b"BZh91AY",), _EXPORT),
    ("compressed with xz", ("xz",), (b"\xfd7zXZ",), _EXPORT),
    ("a pickle", ("pkl", "pickle", "joblib"), tuple(bytes([0x80, version]) for version in range(2, 6)), _EXPORT),
    ("a numpy file", ("npy", "npz"), (b"\x93NUMPY",), _EXPORT),
    ("a torch file", ("pt", "pth"), (), _EXPORT),
    ("Parquet", ("parquet",), (b"PAR1",), _EXPORT),
    ("Feather", ("feather",), (b"ARROW1",), _EXPORT),
    ("HDF5", ("h5", "hdf5"), (b"\x89HDF",), _EXPORT),
    ("an R data file", ("rds", "rdata"), (b"RDX3",), _EXPORT),
    ("an old or encrypted Office file", ("doc",), (b"\xd0\xcf\x11\xe0",), _EXPORT),
    ("a Numbers or Pages document", ("numbers", "pages"), (), _EXPORT),
    ("a word processor's document", ("docx", "odt"), (), _EXPORT),
    ("a PDF", ("pdf",), (b"%PDF-",), _EXPORT),
    ("a picture", (), (b"\x89PNG", b"\xff\xd8\xff"), _EXPORT),
    ("a web page", (), (b"<!DOCTYPE html", b"<!doctype html", b"<html"), "Download the file itself, not its preview."),
    ("a Git LFS pointer", (), (b"version https://git-lfs",), "Hand in the file that it points to."),
    ("a shortcut", ("lnk", "url", "webloc", "gsheet", "gdoc"), (), "Hand in the file that it points to."),
    (
        "a notebook with no output of grader.check or grader.save for this assignment, and is never run",
        ("ipynb",),
        (),
        "Run its cell with grader.save, and save it with its outputs.",
    ),
)
_STARTS = tuple(start for _, _, starts, _ in _FORMATS for start in starts)


def by_content(data: bytes) -> tuple[str, str] | None:
    """Say what these bytes are and what to do, if they are in a known format that is not read."""
    if not data.startswith(_STARTS):
        return None
    return next((what, advice) for what, _, starts, advice in _FORMATS if data.startswith(starts))


def hint_by_name(names: Iterable[str]) -> str | None:
    """Say which of these files most likely holds the missing work, in a format that is not read."""
    names = list(names)
    for what, extensions, _, advice in _FORMATS:
        for name in names:
            if name.lower().endswith(tuple(f".{extension}" for extension in extensions)):
                return f"{excerpt(name, 60)} is {what}. {advice}"
    return None
