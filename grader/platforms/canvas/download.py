"""Canvas: a flat zip of `<name>[_LATE]_<user id>_<attachment id>_<file>`, and the gradebook's CSV."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from grader.classroom.people import Author, Download, Upload
from grader.platforms.downloads import Platform, Sheet, found
from grader.platforms.text_entry import from_page
from grader.records.submission import File

if TYPE_CHECKING:
    from grader.reading.table import Table

# Canvas keeps a name's letters, digits and combining marks, in lower case. Python's \w lacks the marks.
_NAME = r"((?:[a-z0-9_]|[^\x00-\x7f])*?)"
_ANONYMOUS = re.compile(r"()(LATE_)?anon_([A-Za-z0-9]+)_(?:([1-9]\d*)_)?(.+)")
_UPLOAD = re.compile(_NAME + r"_(LATE_)?([1-9]\d*)_([1-9]\d*)_(.+)")
_TYPED = re.compile(_NAME + r"_(LATE_)?([1-9]\d*)_()((?:text|link)\.html)")
_ONE_MORE = re.compile(r"([1-9]\d*)_(.+)")
_GRADE = re.compile(r".*\(\d+\)")


def _is_shifted(user: str, attachment: str, third: str, usual: float | None) -> bool:
    """Tell whether the first of three numbers belongs to the name, and not the last to the file.

    The group "Team_3" gives team_3_4021_880123_a.json, and the file "77_a.json" gives ada_4021_880123_77_a.json. One
    assignment's attachments have similar ids. A roster can overrule the choice.
    """
    return int(user) < 100 if usual is None else abs(int(third) - usual) < abs(int(attachment) - usual)


def download(files: Sequence[File]) -> Download:
    uploads: dict[str, Upload] = {}
    strays, attachments = [], Counter[str]()
    plain = sorted(
        int(m[4]) for file in files if (m := _UPLOAD.fullmatch(file.name)) and (m[2] or not _ONE_MORE.fullmatch(m[5]))
    )
    usual = plain[len(plain) // 2] if plain else None
    for file in files:
        match = _ANONYMOUS.fullmatch(file.name) or _TYPED.fullmatch(file.name) or _UPLOAD.fullmatch(file.name)
        if not match or "/" in file.name:
            strays.append(file)
            continue
        name, late, user, attachment, inner = match.groups()
        others: tuple[str, ...] = ()
        if attachment and not late and (more := _ONE_MORE.fullmatch(inner)):
            others = (attachment,)
            if _is_shifted(user, attachment, more[1], usual):
                name, others, user, attachment, inner = f"{name}_{user}", (user,), attachment, more[1], more[2]
        attachments[attachment or ""] += bool(attachment)
        upload = uploads.setdefault(user, Upload((Author((user,), name),), late=bool(late), other_ids=others))
        upload.is_anonymous = match.re is _ANONYMOUS
        is_text_entry = not attachment and inner == "text.html"
        upload.files.append(from_page(file, has_heading=True) if is_text_entry else file.renamed(inner))
    names = [(user, file.name) for user, upload in uploads.items() for file in upload.files]
    # Names such as hw_3_1001_answers.json only look like Canvas's, which never repeats an attachment or a user's file.
    if (
        2 * (len(names) - len(set(names)) + sum(count - 1 for count in attachments.values() if count))
        >= len(names) - 1
        > 0
    ):
        return Download([], list(files))
    return Download(list(uploads.values()), strays)


def sheet(table: "Table") -> Sheet | None:
    user, section = table.find("ID"), table.find("Section")
    if user is None or section is None or table.header[0].lower() not in ("student", "lastname"):
        return None
    firsts, users = table.texts(0), table.texts(user)
    headings = [row for row in range(min(3, len(table))) if not users[row].strip()]
    possible = [row for row in headings if "points possible" in firsts[row].lower()]
    grades = [column for column, name in enumerate(table.header) if column > section and _GRADE.fullmatch(name)]
    return Sheet(
        ids=[user, *found(table, "SIS User ID", "SIS Login ID")],
        names=found(table, "Student") or found(table, "FirstName", "LastName"),
        grades=grades,
        kept=list(range(section + 1)),
        heading_rows=headings,
        out_of=lambda column: table.texts(column)[possible[0]] if possible else "",
    )


PLATFORM = Platform("canvas", download, sheet)
