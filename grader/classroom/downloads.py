"""Opens a class's download, and tells which platform it came from."""

from collections.abc import Collection, Sequence
from pathlib import Path

from grader.classroom.platforms import blackboard, brightspace, canvas, gradescope, moodle, plain
from grader.classroom.platforms.base import Download, Platform
from grader.model.errors import UnreadableError, UsageError
from grader.model.submission import File
from grader.reading.files import members, walk

# The most distinctive first.
PLATFORMS = {
    module.PLATFORM.name: module.PLATFORM for module in (gradescope, moodle, blackboard, brightspace, canvas, plain)
}


def _listing(source: Path, ignored: Collection[Path]) -> list[File]:
    if source.is_dir():
        skipped = tuple(
            f"{path.resolve().relative_to(source.resolve()).as_posix()}/"
            for path in ignored
            if path.resolve().is_relative_to(source.resolve())
        )
        files = [file for file in walk(str(source)) if not f"{file.name}/".startswith(skipped)]
    else:
        try:
            files = members(File(source.name, 0, str(source)))
        except UnreadableError:
            raise UsageError(
                f"{source} is neither a folder nor a readable zip. If it is a download, fetch it again."
            ) from None
    return sorted(files, key=lambda file: file.name)


def _unwrapped(files: Sequence[File]) -> list[File] | None:
    """Step into the one folder that holds everything, if there is one."""
    if len({file.name.partition("/")[0] for file in files}) != 1 or "/" not in files[-1].name:
        return None
    return [file.renamed(inner) for file in files if (inner := file.name.partition("/")[2])]


def _recognised(files: Sequence[File], platforms: Sequence[Platform], share: float) -> tuple[Platform, Download] | None:
    for platform in platforms:
        download = platform.download(files)
        if download.uploads and len(download.strays) <= share * len(files):
            return platform, download
    return None


def read_download(source: Path, named: str | None, ignored: Collection[Path]) -> tuple[Platform, Download]:
    """Read a folder or a zip. `ignored` holds the staff's own paths, in case they lie inside it."""
    files = _listing(source, ignored)
    platforms = [platform for name, platform in PLATFORMS.items() if name != "plain" and named in (None, name)]
    level: list[File] | None = files
    while level:
        if recognised := _recognised(level, platforms, 1 if named else 0.5):
            return recognised
        level = _unwrapped(level)
    if named not in (None, "plain"):
        raise UsageError(f"Nothing in {source} is named as a download from {named} is.")
    inner = _unwrapped(files)
    # A zip usually wraps the class in one folder. One student's folder is told from that by the names in it.
    if (
        inner
        and not any(file.name.lower().startswith(("answers.", "predictions.")) for file in inner)
        and len(plain.download(inner).uploads) > 1
    ):
        files = inner
    download = plain.download(files)
    if not download.uploads:
        raise UsageError(
            f"{source} holds no submissions. Each student needs a folder, a zip or a file, named after them."
        )
    if any(upload.authors[0].ids[0].lower() in ("answers", "predictions") for upload in download.uploads):
        raise UsageError(
            f"{source} looks like one submission, not a class. Use `grader grade`, or give each student a folder."
        )
    return plain.PLATFORM, download
