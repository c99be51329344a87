"""This module works out which student rows of different labs are the same person.

A lab may know someone by another id: it had another roster, or none, and Moodle numbers its
participants anew for each assignment. Rows are matched by id. They are matched by name only when
one side comes from Moodle and no id links them. Nobody gets two rows of one lab.

A row is one lab's record of a student. Its `doubt` is set if the work has no certain owner.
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
"""A kind of evidence and its value, such as ("alias", "ada@example.edu")."""
_Keys = Callable[[Student], Iterator[_Key]]


@dataclass(eq=False)
class Person:
    """One person, with their student row in each lab."""

    rows: dict[str, Student] = field(default_factory=dict)
    """The rows, by lab name."""

    @cached_property
    def student(self) -> Student:
        """Return their first row, with a stable id if they have one, and other ids as aliases."""
        rows = list(self.rows.values())
        stable_ids = [text for row in rows for text in _stable_ids(row)]
        ids = dict.fromkeys([*stable_ids, *(row.id for row in rows)])
        who, *aliases = ids
        name = next((row.name for row in rows if row.name), None)
        return replace(rows[0], id=who, name=name, aliases=tuple(aliases))


class Cohort:
    """Everyone in a course. A submission with no certain owner counts as a separate person."""

    def __init__(self, students: Mapping[str, Mapping[str, Student]]) -> None:
        """`students` maps each lab's name to its students by id."""
        self.people: list[Person] = []
        self._by_row: dict[tuple[str, str], Person] = {}
        """Each person, by lab name and their id in that lab."""
        self._by_key: dict[_Key, list[Person]] = {}
        self._by_same_row: dict[Student, Person] = {}
        """Each person, by their whole row, to recognise an identical row in another lab."""
        self._by_group: dict[tuple[str, str], list[Student]] = {}
        """The rows of each group's members, by lab name and the group's name."""
        # Labs with the most aliases go first, since their rows link the other labs' ids.
        for lab in sorted(students, key=lambda lab: -_most_aliases(students[lab])):
            self._add_lab(lab, list(students[lab].values()))

    def person(self, lab: str, who: str) -> Person | None:
        return self._by_row.get((lab, who))

    def members_of(self, lab: str, group: str) -> list[Student]:
        return self._by_group.get((lab, group), [])

    def _add_lab(self, lab: str, rows: list[Student]) -> None:
        new_rows = []
        for row in rows:
            person = self._by_same_row.get(row)  # Most labs repeat one roster.
            if person and lab not in person.rows:
                self._join(person, lab, row)
            else:
                new_rows.append(row)
        unplaced = [row for row in new_rows if not row.doubt]
        # The strongest evidence is tried for the whole lab before any weaker.
        for keys_of in _EVIDENCE:
            unplaced = self._match_rows(lab, unplaced, keys_of)
        # Whoever is left is a new person, and so is each row with no certain owner.
        for row in [*unplaced, *(row for row in new_rows if row.doubt)]:
            self.people.append(Person())
            self._join(self.people[-1], lab, row)
        for row in new_rows:
            if not row.doubt:
                self._index(self._by_row[lab, row.id], row)

    def _match_rows(self, lab: str, rows: list[Student], keys_of: _Keys) -> list[Student]:
        """Match rows to people by one kind of key, and return the rows left unmatched."""
        candidates = [self._candidates(lab, row, keys_of) for row in rows]
        claims = Counter(person for people in candidates for person in people)
        unplaced = []
        for row, people in zip(rows, candidates, strict=True):
            # Join only one to one: the row fits one person, and no other row fits them.
            if len(people) == 1 and claims[people[0]] == 1:
                self._join(people[0], lab, row)
            else:
                unplaced.append(row)
        return unplaced

    def _candidates(self, lab: str, row: Student, keys_of: _Keys) -> list[Person]:
        """Return the people who share a key with the row, and have no row in this lab yet."""
        people = dict.fromkeys(one for key in keys_of(row) for one in self._by_key.get(key, ()))
        if keys_of is _name_keys:
            # A shared name is ambiguous, even if the namesake already has a row in this lab.
            is_certain = len(people) == 1 and all(_only_name_can_match(row, one) for one in people)
            if not is_certain:
                return []
        return [person for person in people if lab not in person.rows]

    def _join(self, person: Person, lab: str, row: Student) -> None:
        person.rows[lab] = row
        self._by_row[lab, row.id] = person
        if row.group:
            self._by_group.setdefault((lab, row.group), []).append(row)

    def _index(self, person: Person, row: Student) -> None:
        """Record the row's keys, so that later labs' rows can be matched to this person."""
        self._by_same_row[row] = person
        for keys_of in _EVIDENCE:
            for key in keys_of(row):
                self._by_key.setdefault(key, []).append(person)


def _most_aliases(students: Mapping[str, Student]) -> int:
    return max((len(student.aliases) for student in students.values()), default=0)


def _stable_ids(row: Student) -> tuple[str, ...]:
    """Return the row's ids that are the same in every lab. Moodle's participant number isn't."""
    return row.aliases if row.platform == "moodle" else (row.id, *row.aliases)


def _id_keys(row: Student) -> Iterator[_Key]:
    if row.platform == "moodle":  # Its number alone may be somebody else's in another lab.
        yield "participant", row.id, row.name or "", *row.aliases
    else:
        yield "id", row.id.casefold()


def _alias_keys(row: Student) -> Iterator[_Key]:
    for text in _stable_ids(row):
        yield "alias", text.casefold()


def _platform_keys(row: Student) -> Iterator[_Key]:
    if row.platform_id and row.platform != "moodle":
        yield "platform", row.platform_id


def _name_keys(row: Student) -> Iterator[_Key]:
    words = words_of(row.name)
    if len(words) > 1:  # An anonymous participant's name is a single word.
        yield "name", *sorted(words)


def _only_name_can_match(row: Student, person: Person) -> bool:
    """Return whether the row and the person can be matched only by name.

    That is so if one side is known only from Moodle, unless both sides have an email address.
    """
    sides = ([row], list(person.rows.values()))
    if not any(all(each.platform == "moodle" for each in side) for side in sides):
        return False
    ids = [[text for each in side for text in _stable_ids(each)] for side in sides]
    return not all(any("@" in text for text in side) for side in ids)


_EVIDENCE: tuple[_Keys, ...] = (_id_keys, _alias_keys, _platform_keys, _name_keys)
"""The ways to match rows, strongest first."""
