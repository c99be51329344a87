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
_WITHIN_A_WORD = re.compile("['’\u200c\u200d]")
_NOT_IN_FILE_NAMES = re.compile(r"""[&<>"`|':\\/]""")


def words_of(name: str | None) -> list[str]:
    """Without case, accents or apostrophes. The vowel signs of Indian scripts are no accents."""
    text = (name or "").casefold()
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    text = _WITHIN_A_WORD.sub("", text)
    return "".join(letter if is_word_character(letter) else " " for letter in text).split()


def is_word_character(character: str) -> bool:
    """Unlike a pattern's \\w, it takes marks, and no underscore."""
    return character.isalnum() or unicodedata.category(character).startswith("M")


def run_together(name: str | None) -> str:
    return "".join(words_of(name))


def _as_moodle_cleans(group: str) -> str:
    """A group's name, as it is in the name of a folder in a download."""
    cleaned = _NOT_IN_FILE_NAMES.sub("", group.replace("_", " "))
    return " ".join(unicodedata.normalize("NFC", cleaned).casefold().split())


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
        """Those of the group that Moodle's folder is named after. None, if two groups would fit."""
        found = self._get("group", [_as_moodle_cleans(group)])
        return found if len({member.group for member in found}) == 1 else []

    def partners(self, student: Student) -> list[Student]:
        """Their whole group, with themselves."""
        found = self._get("group", [_as_moodle_cleans(student.group)]) if student.group else []
        return [member for member in found if member.group == student.group]

    def find(self, who: Student) -> tuple[list[Student], bool]:
        """Everyone whom the best evidence points to, and whether that evidence is an exact id."""
        ids = [text.casefold() for text in (who.platform_id or who.id, who.id, *who.aliases)]
        if found := self._by_id(who, "id", ids) or self._by_id(who, "alias", ids):
            return found, True
        # Unlike a platform's number, an address is nobody else's. So it outlasts a change of name.
        if len(found := self._get("alias", [text for text in ids if "@" in text])) == 1:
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
            if found := self._get("name", [run_together(reading)]):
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
        yield "group", _as_moodle_cleans(student.group)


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
