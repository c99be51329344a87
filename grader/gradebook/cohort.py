"""Which rows of different labs are one person.

A lab may know someone by another id: it had another roster, or none, and Moodle numbers its
participants anew for each assignment. Rows are joined by ids, and by name only where Moodle's
numbers leave nothing else. Nobody gets two rows of one lab.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from grader.model import Student
from grader.model.people import words_of

_Key = tuple[str, ...]
_Keys = Callable[[Student], Iterator[_Key]]


@dataclass(eq=False)
class Person:
    rows: dict[str, Student] = field(default_factory=dict)
    """By lab."""

    @cached_property
    def student(self) -> Student:
        """Their first row, under an id that lasts if they have one, and with all their others."""
        rows = list(self.rows.values())
        lasting = [text for row in rows for text in _lasting_ids(row)]
        ids = dict.fromkeys([*lasting, *(row.id for row in rows)])
        who, *aliases = ids
        name = next((row.name for row in rows if row.name), None)
        return replace(rows[0], id=who, name=name, aliases=tuple(aliases))


class Cohort:
    """Everyone in a course. Work with no certain owner stays a person of its own."""

    def __init__(self, students: Mapping[str, Mapping[str, Student]]) -> None:
        """`students` are by lab, and then by id."""
        self.people: list[Person] = []
        self._by_row: dict[tuple[str, str], Person] = {}
        self._by_key: dict[_Key, list[Person]] = {}
        self._by_same_row: dict[Student, Person] = {}
        # The labs that know most of people go first, since they join the others' ids.
        for lab in sorted(students, key=lambda lab: -_most_aliases(students[lab])):
            self._add_lab(lab, list(students[lab].values()))

    def person(self, lab: str, who: str) -> Person | None:
        return self._by_row.get((lab, who))

    def _add_lab(self, lab: str, rows: list[Student]) -> None:
        fresh = []
        for row in rows:
            person = self._by_same_row.get(row)  # Most labs repeat one roster.
            if person and lab not in person.rows:
                self._join(person, lab, row)
            else:
                fresh.append(row)
        unplaced = [row for row in fresh if not row.doubt]
        # The strongest evidence is tried for the whole lab before any weaker.
        for keys_of in _EVIDENCE:
            unplaced = self._place(lab, unplaced, keys_of)
        for row in [*unplaced, *(row for row in fresh if row.doubt)]:
            self.people.append(Person())
            self._join(self.people[-1], lab, row)
        for row in fresh:
            if not row.doubt:
                self._index(self._by_row[lab, row.id], row)

    def _place(self, lab: str, rows: list[Student], keys_of: _Keys) -> list[Student]:
        """Gives the rows that this evidence doesn't place."""
        found = [self._candidates(lab, row, keys_of) for row in rows]
        claims = Counter(person for people in found for person in people)
        unplaced = []
        for row, people in zip(rows, found, strict=True):
            if len(people) == 1 and claims[people[0]] == 1:
                self._join(people[0], lab, row)
            else:
                unplaced.append(row)
        return unplaced

    def _candidates(self, lab: str, row: Student, keys_of: _Keys) -> list[Person]:
        found = dict.fromkeys(one for key in keys_of(row) for one in self._by_key.get(key, ()))
        if keys_of is _name_keys:
            # A namesake who has a row here already still makes the name no evidence.
            is_certain = len(found) == 1 and all(_only_names_tell(row, one) for one in found)
            if not is_certain:
                return []
        return [person for person in found if lab not in person.rows]

    def _join(self, person: Person, lab: str, row: Student) -> None:
        person.rows[lab] = row
        self._by_row[lab, row.id] = person

    def _index(self, person: Person, row: Student) -> None:
        self._by_same_row[row] = person
        for keys_of in _EVIDENCE:
            for key in keys_of(row):
                self._by_key.setdefault(key, []).append(person)


def _most_aliases(students: Mapping[str, Student]) -> int:
    return max((len(student.aliases) for student in students.values()), default=0)


def _lasting_ids(row: Student) -> tuple[str, ...]:
    return row.aliases if row.platform == "moodle" else (row.id, *row.aliases)


def _id_keys(row: Student) -> Iterator[_Key]:
    if row.platform == "moodle":  # Its number alone may be somebody else's in another lab.
        yield "participant", row.id, row.name or "", *row.aliases
    else:
        yield "id", row.id.casefold()


def _alias_keys(row: Student) -> Iterator[_Key]:
    for text in _lasting_ids(row):
        yield "alias", text.casefold()


def _platform_keys(row: Student) -> Iterator[_Key]:
    if row.platform_id and row.platform != "moodle":
        yield "platform", row.platform_id


def _name_keys(row: Student) -> Iterator[_Key]:
    words = words_of(row.name)
    if len(words) > 1:  # An anonymous participant has one.
        yield "name", *sorted(words)


def _only_names_tell(row: Student, person: Person) -> bool:
    """One side has no lasting id, or has only an address where the other has none."""
    sides = ([row], list(person.rows.values()))
    if not any(all(each.platform == "moodle" for each in side) for side in sides):
        return False
    ids = [[text for each in side for text in _lasting_ids(each)] for side in sides]
    return not all(any("@" in text for text in side) for side in ids)


_EVIDENCE: tuple[_Keys, ...] = (_id_keys, _alias_keys, _platform_keys, _name_keys)
