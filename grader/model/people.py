"""Which person on a list a name from somewhere else means. It never picks between two."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

from .submission import Student

_Evidence = Literal["id", "alias", "loose", "name", "group"]
"""What a text is to a person. Their aliases include their id, and a loose one is from `_loose`."""

_PLATFORMS_WITH_OWN_IDS = ("moodle", "brightspace")


def words_of(name: str | None) -> list[str]:
    """Without case, accents or apostrophes."""
    decomposed = unicodedata.normalize("NFKD", (name or "").casefold())
    plain = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", re.sub(r"['’]", "", plain))


def _spellings(name: str | None) -> set[str]:
    """The name run together, starting from each of its words: Canvas puts the last name first."""
    words = words_of(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


class Directory:
    """A list of people, indexed once by all that they may be called, and then only searched."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._index: dict[tuple[_Evidence, str], dict[str, Student]] = {}
        for student in students:
            for key in _index_keys(student):
                self._index.setdefault(key, {})[student.id] = student

    def ids(self) -> set[str]:
        return {text for evidence, text in self._index if evidence == "alias"}

    def members(self, group: str) -> list[Student]:
        return self._get("group", [group.casefold()])

    def find(self, who: Student) -> tuple[list[Student], bool]:
        """Everyone whom the best evidence points to, and whether that evidence is an exact id."""
        ids = [text.casefold() for text in (who.platform_id or who.id, who.id, *who.aliases)]
        if found := self._by_id(who, "id", ids) or self._by_id(who, "alias", ids):
            return found, True
        if found := self._by_loose_id(who, ids):
            return found, False
        if found := self._by_username_in_name(who):
            return found, True
        return self._by_name(who), False

    def _get(self, evidence: _Evidence, texts: Iterable[str]) -> list[Student]:
        found: dict[str, Student] = {}
        for text in texts:
            found |= self._index.get((evidence, text), {})
        return list(found.values())

    def _by_id(self, who: Student, evidence: _Evidence, ids: Iterable[str]) -> list[Student]:
        return [student for student in self._get(evidence, ids) if _credible(who, student)]

    def _by_loose_id(self, who: Student, ids: list[str]) -> list[Student]:
        found = self._by_id(who, "loose", map(_loose, ids))
        if "@" in who.id:  # Another domain is another person.
            return [student for student in found if not _has_address(student)]
        return found

    def _by_username_in_name(self, who: Student) -> list[Student]:
        """Some sites put the username before the name."""
        if who.platform not in _PLATFORMS_WITH_OWN_IDS:
            return []
        username, *rest = re.split(r"[ _]", who.name or who.id, maxsplit=1)
        if not rest:
            return []
        found = self._get("alias", [username.casefold()])
        return [student for student in found if _agree(rest[0], student.name)]

    def _by_name(self, who: Student) -> list[Student]:
        name = who.name or who.id
        readings = [name]
        if who.platform == "moodle":  # Its older group folders are GROUP-NAME.
            readings += [name[dash.end() :] for dash in re.finditer("-", name)]
        for reading in readings:
            if found := self._get("name", ["".join(words_of(reading))]):
                return found
        return []


def _index_keys(student: Student) -> Iterator[tuple[_Evidence, str]]:
    ids = [text.casefold() for text in (student.id, student.platform_id, *student.aliases) if text]
    yield "id", ids[0]
    for text in ids:
        yield "alias", text
        yield "loose", _loose(text)
    for spelling in _spellings(student.name):
        yield "name", spelling
    if student.group:
        yield "group", student.group.casefold()


def _has_address(student: Student) -> bool:
    return any("@" in text for text in (student.id, *student.aliases))


def _loose(text: str) -> str:
    """Without the zeros that a spreadsheet drops, or an address's domain."""
    return text.partition("@")[0].lstrip("0") or text


def _agree(one: str | None, other: str | None) -> bool:
    """Whether two names could be one person's."""
    first = set(words_of(one))
    second = set(words_of(other))
    return not first or not second or first <= second or second <= first


def _credible(who: Student, student: Student) -> bool:
    """These platforms' numbers are their own, and may equal somebody else's id by chance."""
    if who.platform not in _PLATFORMS_WITH_OWN_IDS or student.platform_id == who.platform_id:
        return True
    is_anonymous = student.platform == "moodle" and len(words_of(who.name)) == 1
    return is_anonymous or _agree(who.name, student.name)
