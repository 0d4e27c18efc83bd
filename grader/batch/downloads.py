"""Opens a class's download, and tells which platform it came from."""

from collections.abc import Collection, Sequence
from importlib import import_module
from pathlib import Path

from grader.classroom.people import Download
from grader.platforms import DOWNLOADS
from grader.platforms.downloads import Platform
from grader.platforms.plain import download as plain
from grader.reading.files import members, require_readable, walk
from grader.records.errors import UnreadableError, UsageError
from grader.records.submission import File

PLATFORMS: dict[str, Platform] = {
    name: import_module(f"grader.platforms.{name}.download").PLATFORM for name in DOWNLOADS
}


def _listing(source: Path, ignored: Collection[Path]) -> list[File]:
    if source.is_dir():
        skipped = tuple(
            f"{path.resolve().relative_to(source.resolve()).as_posix()}/"
            for path in ignored
            if source.resolve() in path.resolve().parents
        )
        files = [file for file in walk(str(source)) if not f"{file.name}/".startswith(skipped)]
    else:
        archive = File(source.name, 0, str(source))
        try:
            files = members(archive)
            require_readable(archive)
        except UnreadableError as error:
            raise UsageError(
                f"{source} is neither a folder nor a zip that can be read. {error.message} "
                "Unpack it yourself and name the folder, or fetch it again."
            ) from None
    return sorted(files, key=lambda file: file.name)


def _unwrapped(files: Sequence[File]) -> list[File] | None:
    """Step into the one folder that holds everything, if there is one."""
    if len({file.name.partition("/")[0] for file in files}) != 1 or "/" not in files[-1].name:
        return None
    return [file.renamed(inner) for file in files if (inner := file.name.partition("/")[2])]


def _recognised(files: Sequence[File], platforms: Sequence[Platform], share: float) -> Download | None:
    for platform in platforms:
        download = platform.download(files)
        if download.uploads and len(download.strays) <= share * len(files):
            return download._replace(platform=platform.name)
    return None


def read_download(
    source: Path,
    named: str | None,
    ignored: Collection[Path],
    wanted_files: Collection[str],
    known_ids: Collection[str],
) -> Download:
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
    inner, stems = _unwrapped(files), {"answers", *(name.lower().rpartition(".")[0] for name in wanted_files)}
    # A zip usually wraps the class in one folder. One student's folder is told from that by the names in it.
    if (
        inner
        and not any(file.name.lower().startswith(tuple(f"{stem}." for stem in stems)) for file in inner)
        and len(plain.download(inner, wanted_files).uploads) > 1
    ):
        files = inner
    download = plain.download(files, wanted_files, known_ids)
    if not download.uploads:
        raise UsageError(
            f"{source} holds no submissions. Each student needs a folder, a zip or a file, named after them."
        )
    if any(upload.authors[0].ids[0].lower() in stems for upload in download.uploads):
        raise UsageError(
            f"{source} looks like one submission, not a class. Use `grader grade`, or give each student a folder."
        )
    return download
