"""Which person on a list a name from somewhere else means. It never picks between two."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from .submission import Student


def words_of(name: str | None) -> list[str]:
    plain = "".join(
        c
        for c in unicodedata.normalize("NFKD", (name or "").casefold())
        if not unicodedata.combining(c)
    )
    return re.findall(r"[^\W_]+", re.sub(r"['’]", "", plain))


def _spellings(name: str | None) -> set[str]:
    """The name run together, starting from each of its words: Canvas puts the last name first."""
    words = words_of(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


class Directory:
    def __init__(self, students: Iterable[Student]) -> None:
        self._index: dict[tuple[str, str], dict[str, Student]] = {}
        for student in students:
            ids = [
                text.casefold()
                for text in (student.id, student.platform_id, *student.aliases)
                if text
            ]
            keys = [
                ("id", ids[0]),
                *(("alias", text) for text in ids),
                *(("loose", _loose(text)) for text in ids),
            ]
            keys += [("name", spelling) for spelling in _spellings(student.name)]
            for key in [*keys, *([("group", student.group.casefold())] if student.group else [])]:
                self._index.setdefault(key, {})[student.id] = student

    def ids(self) -> set[str]:
        return {text for kind, text in self._index if kind == "alias"}

    def members(self, group: str) -> list[Student]:
        return self._get("group", [group.casefold()])

    def _get(self, kind: str, texts: Iterable[str]) -> list[Student]:
        return list(
            {s.id: s for text in texts for s in self._index.get((kind, text), {}).values()}.values()
        )

    def find(self, who: Student) -> tuple[list[Student], bool]:
        """Everyone whom the best evidence points to, and whether that evidence is an exact id."""
        ids = [text.casefold() for text in (who.platform_id or who.id, who.id, *who.aliases)]
        for kind, texts in (("id", ids), ("alias", ids), ("loose", list(map(_loose, ids)))):
            found = [student for student in self._get(kind, texts) if _credible(who, student)]
            if kind == "loose" and "@" in who.id:  # Another domain is another person.
                found = [
                    student
                    for student in found
                    if "@" not in "".join((student.id, *student.aliases))
                ]
            if found:
                return found, kind != "loose"
        name = who.name or who.id
        if who.platform in (
            "brightspace",
            "moodle",
        ):  # Some sites put the username before the name.
            username, *rest = re.split(r"[ _]", name, maxsplit=1)
            if found := [
                s
                for s in self._get("alias", [username.casefold()])
                if rest and _agree(rest[0], s.name)
            ]:
                return found, True
        # Moodle's older group folders are GROUP-NAME.
        tails = (
            [name[dash.end() :] for dash in re.finditer("-", name)]
            if who.platform == "moodle"
            else []
        )
        return next(
            filter(None, (self._get("name", ["".join(words_of(text))]) for text in (name, *tails))),
            [],
        ), False


def _loose(text: str) -> str:
    """Without the zeros that a spreadsheet drops, or an address's domain."""
    return text.partition("@")[0].lstrip("0") or text


def _agree(one: str | None, other: str | None) -> bool:
    first, second = set(words_of(one)), set(words_of(other))
    return not first or not second or first <= second or second <= first


def _credible(who: Student, student: Student) -> bool:
    """These platforms' numbers are their own, and may equal somebody else's id by chance."""
    if who.platform not in ("moodle", "brightspace") or student.platform_id == who.platform_id:
        return True
    is_anonymous = student.platform == "moodle" and len(words_of(who.name)) == 1
    return is_anonymous or _agree(who.name, student.name)
