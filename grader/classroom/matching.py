"""Joins a download with the roster. What is ambiguous is listed, and never guessed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from grader.classroom.attention import Concern
from grader.classroom.platforms.base import Author, Download, Upload
from grader.classroom.roster import Person, Roster
from grader.model.submission import Submission
from grader.model.text import excerpt, fold, listed, printable
from grader.reading.names import name_key

_HOW = 'To settle it, add a column "Download ID" to the roster and put {} in the right row.'


@dataclass(slots=True)
class Entry:
    """One submission and all whom it counts for, or one person who handed in nothing."""

    people: tuple[Person, ...]
    submission: Submission | None
    team: str = ""

    @property
    def student(self) -> str:
        return self.people[0].ids[0]


@dataclass
class Matching:
    entries: list[Entry] = field(default_factory=list)
    concerns: list[Concern] = field(default_factory=list)
    in_doubt: set[str] = field(default_factory=set)
    """Students who may own a submission that could not be placed."""


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", fold(name)))


class _Directory:
    def __init__(self, roster: Roster, platform: str) -> None:
        self.platform = platform
        self.by_id, self.by_group, self.by_download_id = (defaultdict[str, list[Person]](list) for _ in range(3))
        self.by_name = defaultdict[frozenset[str], list[Person]](list)
        for person in roster.people:
            if person.download_id:  # Staff have said which work is theirs, so they match no other.
                self.by_download_id[fold(person.download_id)].append(person)
                continue
            # A platform's own number must not be taken for a student number that happens to equal it.
            is_internal = platform == roster.platform and platform in ("canvas", "moodle")
            for key in {fold(key) for key in (person.ids[:1] if is_internal else person.ids)}:
                self.by_id[key].append(person)
            self.by_group[name_key(person.group)].append(person)
            self.by_name[_words(person.name)].append(person)

    def _with_ids(self, ids: Iterable[str]) -> list[Person]:
        return list(dict.fromkeys(person for key in ids for person in self.by_id.get(fold(key), ())))

    def namesakes(self, author: Author) -> list[Person]:
        return self.by_name.get(_words(author.name), []) if author.name else []

    def _group(self, author: Author) -> list[Person]:
        name = name_key(author.name or author.ids[0])
        return self.by_group.get(name, []) if name else []

    def owners(self, author: Author, upload: Upload) -> tuple[list[Person], bool]:
        """Give the people whom a download's name could mean, and whether that is certain."""
        group = self._group(author)
        if stated := self.by_download_id.get(fold(author.ids[0])):
            return stated + group, True
        if self.platform == "brightspace":
            # Its number is in no export. Some sites add an id to the name; otherwise the name must do.
            named = self.namesakes(author)
            people = self._with_ids(word for word in re.findall(r"[\w.@]+", author.name) if not named)
            people = named or [person for person in people if _words(person.name) <= _words(author.name)]
        else:
            people = self._with_ids(author.ids) or self._with_ids(upload.other_ids)
        # In Moodle a group's folder bears the group's id, which may equal any participant's.
        if group and (not people or self.platform == "moodle" or people[0] in group):
            return group, True
        if self.platform == "moodle" and people and people[0].name and fold(author.name) != "participant":
            return people, len(people) == 1 and bool(_words(people[0].name) & _words(author.name))
        return people, len(people) == 1


def _entry(people: Iterable[Person], upload: Upload) -> Entry:
    members = tuple(dict.fromkeys(people))
    ids = [key for person in members for key in person.ids] + [key for author in upload.authors for key in author.ids]
    time = upload.time or max(
        (person.time for person in members if person.time), default=None, key=lambda time: time.timestamp()
    )
    return Entry(
        members,
        Submission(
            tuple(upload.files), tuple(dict.fromkeys(map(printable, ids))), time, members[0].attempt, upload.late
        ),
        upload.team,
    )


def _stranger(author: Author, taken: set[str]) -> Person:
    """Name someone who is not on the roster, by an id that nobody else has."""
    label = plain = printable(author.ids[0])
    copies = 1
    while label in taken:
        copies += 1
        label = f"{plain} ({copies})"
    taken.add(label)
    return Person((label, *author.ids[1:]), printable(author.name))


def match(download: Download, platform: str, roster: Roster | None) -> Matching:
    matching, everyone = Matching(), roster.people if roster else []
    directory, taken = roster and _Directory(roster, platform), {person.ids[0] for person in everyone}
    owners = [
        [directory.owners(author, upload) if directory else ([], False) for author in upload.authors]
        for upload in download.uploads
    ]
    claims = Counter(
        person for found in owners for person in {p for people, certain in found if certain for p in people}
    )
    placed: set[Person] = set()
    for upload, found in zip(download.uploads, owners, strict=True):
        members: list[Person] = []
        for author, (people, certain) in zip(upload.authors, found, strict=True):
            if certain and all(claims[person] == 1 for person in people):
                members += people
                placed.update(people)
                continue
            members.append(_stranger(author, taken))
            if directory:
                suspects = [person.ids[0] for person in people or directory.namesakes(author)]
                matching.in_doubt.update(suspects)
                why = f"it may belong to {listed(suspects, 'or', 8)}" if suspects else "it matches nobody on the roster"
                if certain:
                    why = f"{listed(suspects, most=8)} would have two submissions"
                message = (
                    f"The work of {excerpt(author.name or author.ids[0])} was graded, but {why}. "
                    f"{_HOW.format(excerpt(author.ids[0]))}"
                )
                matching.concerns.append(Concern("identity", members[-1].ids[0], message))
        matching.entries.append(_entry(members, upload))
        if upload.left_behind:
            message = (
                "The last attempt was graded, but only an earlier one has "
                f"{listed(map(excerpt, upload.left_behind), most=5)}."
            )
            matching.concerns.append(Concern("attempt", members[0].ids[0], message))
    matching.entries += [Entry((person,), None) for person in everyone if person not in placed]
    matching.entries.sort(key=lambda entry: entry.student)
    matching.concerns += [
        Concern("stray", "", f"{excerpt(file.name, 200)} was not graded.")
        for file in download.strays
        if file.kind != "folder"
    ]
    return matching
