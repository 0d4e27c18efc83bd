"""Finds the people on a roster whom a download's id or name could mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from grader.classroom.people import Author, Download, Person, Upload
from grader.reading.names import name_key, wording_key
from grader.records.text import normalise

NameFit = Literal["whole", "part", "none"]


class Owners(NamedTuple):
    people: list[Person]
    is_certain: bool
    name_fit: NameFit = "whole"
    """How well the name in the download fits the one person whose id it bears."""


def _letters(text: str) -> str:
    """Reduce a name as platforms do in a file's name, and drop its accents."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", normalise(text)) if letter.isalnum())


def words_of(name: str) -> frozenset[str]:
    return frozenset(filter(None, map(_letters, re.split(r"[\s,_-]+", name))))


def _name_fit(written: str, person: Person) -> NameFit:
    """Compare names, of which the download's may have lost its spaces."""
    words = sorted((word for word in words_of(person.name) if not word.isdigit()), key=len, reverse=True)
    letters = rest = _letters(written)
    if not words or not letters:
        return "whole"
    for word in words:
        rest = rest.replace(word, "", 1)
    if not rest or (len(words) > 1 and all(word in letters for word in words)):
        return "whole"
    long_words = [word for word in words if len(word) > 2]
    is_shared = (
        words_of(written) & set(words) or letters.startswith(tuple(long_words)) or letters.endswith(tuple(long_words))
    )
    return "part" if is_shared else "none"


class Directory:
    def __init__(self, people: Sequence[Person], download: Download, roster_platform: str) -> None:
        self.platform = platform = download.platform
        in_download = {normalise(author.ids[0]) for upload in download.uploads for author in upload.authors}
        self._by_id, self._by_download_id, self._groups = (defaultdict[str, list[Person]](list) for _ in range(3))
        self._by_name = defaultdict[frozenset[str], list[Person]](list)
        # A platform's own number must not be taken for a student number that happens to equal it.
        is_internal = platform == roster_platform and platform in ("canvas", "moodle")
        for person in people:
            if person.download_id:
                self._by_download_id[normalise(person.download_id)].append(person)
                if (
                    normalise(person.download_id) in in_download
                ):  # Staff have said which work is theirs, so no other is.
                    continue
            for key in {normalise(key) for key in (person.ids[:1] if is_internal else person.ids)}:
                self._by_id[key].append(person)
            if person.group:
                self._groups[name_key(person.group)].append(person)
            self._by_name[words_of(person.name)].append(person)
        # Canvas keeps only the letters and digits of a group's name, so Group 1.1 and Group 11 look alike there.
        self._as_written = _letters if platform == "canvas" else wording_key if platform != "plain" else name_key
        self._groups_as_written = defaultdict[str, list[str]](list)
        for key, members in self._groups.items():
            self._groups_as_written[self._as_written(members[0].group)].append(key)

    def _with_ids(self, ids: Iterable[str]) -> list[Person]:
        return list(dict.fromkeys(person for key in ids for person in self._by_id.get(normalise(key), ())))

    def suspects(self, name: str, written_id: str) -> list[Person]:
        """List whom something without an owner could belong to: namesakes, and those whose id is in its name."""
        parts = re.split(r"([\s_./-])", written_id)
        pieces = [*parts[::2], *("".join(parts[:end]) for end in range(1, len(parts), 2))]
        namesakes = self._by_name.get(words_of(name or written_id), []) if words_of(name or written_id) else []
        return list(dict.fromkeys([*namesakes, *self._with_ids(pieces if self.platform == "plain" else ())]))

    def _named_groups(self, author: Author) -> list[list[Person]]:
        name = author.name or author.ids[0]
        keys = self._groups_as_written.get(self._as_written(name), [])
        is_exact = self.platform != "canvas" and name_key(name) in self._groups
        return [self._groups[key] for key in ([name_key(name)] if is_exact else keys)]

    def _individuals(self, author: Author, upload: Upload) -> list[Person]:
        if self.platform != "brightspace":
            return self._with_ids(author.ids) or self._with_ids(upload.other_ids)
        # Its number is in no export. Some sites add an id to the name; otherwise the name must do.
        with_id = self._with_ids(re.findall(r"[\w.@]+", author.name))
        named = self._by_name.get(words_of(author.name), [])
        return named or [person for person in with_id if words_of(person.name) <= words_of(author.name)]

    def owners(self, author: Author, upload: Upload) -> Owners:
        groups = self._named_groups(author)
        if stated := self._by_download_id.get(normalise(author.ids[0])):
            return Owners(stated + (groups[0] if len(groups) == 1 else []), True)
        people = self._individuals(author, upload)
        # In Moodle a group's folder bears the group's id, which may equal any participant's.
        if people and self.platform != "moodle":
            groups = [members for members in groups if people[0] in members]
        if groups:
            return Owners([person for members in groups for person in members], len(groups) == 1)
        if len(people) != 1:
            return Owners(people, False)
        has_two_ids = len({normalise(key) for key in author.ids} & {normalise(key) for key in people[0].ids}) > 1
        is_nameless = self.platform == "moodle" and normalise(author.name).startswith(("participant", "teilnehmer"))
        fit = "whole" if has_two_ids or is_nameless else _name_fit(author.name, people[0])
        # Canvas's id is always that of a member, whereas elsewhere an id beside another name may be anyone's.
        return Owners(people, fit != "none" or self.platform == "canvas", fit)
