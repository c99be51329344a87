"""Gives each submission its place in the class, so that everyone on the roster has exactly one row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from grader.formats.text import listed
from grader.model import Student
from grader.model.people import Directory

from .store import Store


class Enrolment:
    def __init__(self, store: Store, lab: str, roster: Mapping[str, Student] | None) -> None:
        """Without a new roster, the one that the lab was last given still holds."""
        self._store, self._lab = store, lab
        self._known = store.students(lab)
        before = store.students(lab, on_roster=True)
        self.roster = dict(before)
        if roster is not None:
            old = {who: self._known.get(who) or Student(who) for who in roster}
            self.roster = {
                who: replace(roster[who], platform_id=s.platform_id, known_as=s.known_as)
                for who, s in old.items()
            }
        self._dropped = before.keys() - self.roster.keys()
        self._former = self._dropped | {
            who for who, student in self._known.items() if student.was_listed
        }
        self._with_work = {
            who
            for who, found in store.attempts(lab).items()
            if any(a.problem != "missing" for a in found)
        }
        self.directory = Directory(self.roster.values())
        self._settled = {
            decision.basis: who
            for who, decisions in store.decisions(lab).items()
            for decision in decisions
            if (decision.kind, decision.part) == ("settle", "student")
        }

    def enrol(self, arrivals: Iterable[Student]) -> dict[str, list[tuple[str, str]]]:
        """For each arrival's id, the rows that its work belongs in, each with a note on how that was decided.

        Rows from before the roster was known are matched too, and move with their attempts and marks.
        """
        store, lab, attempts = self._store, self._lab, self._store.attempts(self._lab)
        strays = {
            who: s for who, s in self._known.items() if who not in self.roster and who in attempts
        }
        arrivals = list(arrivals)
        matches = self._match(
            [*(replace(s, id=s.id.removeprefix("unmatched-")) for s in strays.values()), *arrivals]
        )
        for who in self._dropped - strays.keys():
            store.drop_student(lab, who)
        for who, student in strays.items():
            rows, _ = matches[student.id.removeprefix("unmatched-")]
            if len(rows) == 1 and rows[0].id != who:
                store.move_student(lab, who, rows[0].id)
        for rows, _ in matches.values():
            for row in rows:
                if row.id in self.roster:
                    self.roster[row.id] = row
                elif row != self._known.get(row.id) or row.id in self._dropped:
                    store.put_student(lab, row)
        for student in self.roster.values():
            store.put_student(lab, student, on_roster=True)
        return {
            who.id: [(row.id, matches[who.id][1]) for row in matches[who.id][0]] for who in arrivals
        }

    def _match(self, people: list[Student]) -> dict[str, tuple[list[Student], str]]:
        found = {who.id: (who, *self.directory.find(who)) for who in people}
        claims = Counter(rows[0].id for _, rows, _ in found.values() if len(rows) == 1)
        matches = {}
        for who, rows, exact in found.values():
            members = self.directory.members(who.name or "") if who.platform == "moodle" else []
            if who.id in self._settled:
                target = self._settled[who.id]
                row = self.roster.get(target) or self._known.get(target) or who
                matches[who.id] = (
                    [replace(row, doubt="", platform_id=row.platform_id or who.platform_id)],
                    "",
                )
            elif not self.roster:
                matches[who.id] = (
                    [replace(who, name=who.name or self._known.get(who.id, who).name)],
                    "",
                )
            elif members:
                matches[who.id] = members, f"Handed in by the group {who.name}."
            elif len(rows) == 1 and (
                exact or (claims[rows[0].id] == 1 and self._may_be(who, rows[0]))
            ):
                row = replace(
                    rows[0],
                    platform_id=who.platform_id or rows[0].platform_id,
                    name=rows[0].name or who.name,
                )
                row = replace(row, known_as=tuple(dict.fromkeys([*row.known_as, who.id])))
                matches[who.id] = (
                    [row],
                    "" if exact else f"Matched '{who.name or who.id}' to {row.id} on the roster.",
                )
            else:
                names = listed([f"{row.id} ({row.name})" for row in rows], "or")
                doubt = (
                    f"This could be {names} on the roster."
                    if rows
                    else "This matches nobody on the roster."
                )
                name = f"unmatched-{who.id}" if who.id in self.roster else who.id
                matches[who.id] = (
                    [replace(who, id=name, doubt=doubt, was_listed=who.id in self._former)],
                    "",
                )
        return matches

    def _may_be(self, who: Student, row: Student) -> bool:
        """A likeness of names never puts work on top of work that came under another id."""
        return who.id not in self._former and (
            row.id not in self._with_work or who.id in row.known_as
        )
