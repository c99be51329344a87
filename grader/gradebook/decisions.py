"""What people decide: marks, comments, extensions, excuses and settlements. Each is checked, then added to the record."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from fractions import Fraction
from typing import Any

from grader.errors import UserError, suggestion
from grader.formats.dates import parse_when
from grader.formats.text import points
from grader.model import Decision, Student, Submission, digest

from .book import Book, basis_of, in_force
from .store import EVERY_LAB, Attempt, Store, now


def read_points(text: str, most: Fraction, part: str) -> Fraction:
    if not re.fullmatch(r"[+-]?(\d{1,9}([.,]\d{0,9})?|[.,]\d{1,9})", text := text.strip()):
        raise UserError(f"'{text}' is not a number of points. '{part}' takes 0 to {points(most)}.")
    if not 0 <= (value := Fraction(text.replace(",", "."))) <= most:
        raise UserError(f"{text} is impossible: '{part}' takes 0 to {points(most)}.")
    return value


class Marker:
    """One person's decisions on one lab."""

    def __init__(self, book: Book, author: str) -> None:
        self.book, self._author = book, author

    def _decide(
        self, kind: Any, who: str, value: str, reason: str, part: str = "", basis: str = ""
    ) -> None:
        decision = Decision(kind, who, part, value, reason, self._author, now(), basis)
        self.book.store.decide(self.book.lab.name, decision)
        self.book.decisions.setdefault(who, []).append(decision)

    def mark(self, who: str, part_name: str, value: str | None, reason: str) -> None:
        """With no value, withdraw the mark."""
        card = self.book.scorecard(who)
        parts, marks = (
            {part.name: part for part in card.parts},
            in_force(self.book.decisions.get(who, []), "mark"),
        )
        if value is None:
            if part_name not in marks:
                raise UserError(
                    f"{who} has no mark for '{part_name}'. {suggestion(part_name, marks)}"
                )
            return self._decide("mark", who, "", reason, part_name)
        if part_name not in parts:
            raise UserError(
                f"{self.book.lab.name} has no part '{part_name}'. {suggestion(part_name, parts)}"
            )
        number = read_points(value, parts[part_name].max_score, part_name)
        self._decide("mark", who, str(number), reason, part_name, basis_of(card, parts[part_name]))

    def mark_group(
        self, group: str, members: list[str], part: str, value: str | None, reason: str
    ) -> list[str]:
        """Gives those left alone, because a person has marked them one by one."""
        kept = []
        for who in members:
            mark = in_force(self.book.decisions.get(who, []), "mark").get(part)
            if mark and not mark.reason.endswith(f"({group})"):
                kept.append(who)
            elif mark or value is not None:
                self.mark(who, part, value, f"{reason} ({group})")
        return kept

    def comment(self, who: str, text: str | None) -> None:
        """Add a comment to the student's others. With no text, withdraw them all."""
        if text is None:
            for key in in_force(self.book.decisions.get(who, []), "comment"):
                self._decide("comment", who, "", "", key)
        elif text.strip():
            self._decide("comment", who, text.strip(), "", digest(text.strip())[:8])

    def extend(self, who: str, until: str | None, reason: str) -> None:
        due = self.book.lab.due
        if due is None:
            raise UserError(
                f"{self.book.lab.name} has no due date to extend. Add 'due' to its assignment.yaml."
            )
        moment = None if until is None else self._moment(until)
        if moment and moment < due:
            raise UserError(
                f"{moment:%Y-%m-%d %H:%M} is before the due date, {due:%Y-%m-%d %H:%M}. Check the year."
            )
        self._decide("extension", who, moment.isoformat() if moment else "", reason)

    def excuse(self, who: str, excused: bool, reason: str) -> None:
        self._decide("excuse", who, "yes" * excused, reason)

    def _moment(self, text: str) -> datetime:
        try:
            return parse_when(text, self.book.lab.course.zone)
        except ValueError as error:
            raise UserError(f"{error}.") from None

    def attempt(self, who: str, number: int | None = None) -> Attempt:
        """The attempt with this number in the student's history, or the one that counts."""
        attempts = self.book.history(who)
        if not attempts or (number is not None and not 1 <= number <= len(attempts)):
            raise UserError(
                f"{who} has {len(attempts)} attempts. See: grader history {self.book.lab.name} {who}"
            )
        work = self.book.scorecard(who).work
        counting = [a for a in self.book.contenders(who) if work in (a.work, a.originals)]
        return counting[-1] if number is None else attempts[number - 1]

    def settle_work(self, who: str, files: Mapping[str, bytes], note: str) -> None:
        """The originals stay as they are."""
        store, lab = self.book.store, self.book.lab
        if not self.book.attempts.get(who):
            empty = Submission(self.book.students[who], problem="missing")
            self.book.attempts[who] = [store.put_submission(lab.name, empty, lab.files)]
        self._decide("settle", who, store.put_files(files), note, "work", str(self.attempt(who).id))

    def settle_attempt(self, who: str, number: int, reason: str) -> None:
        self._decide("settle", who, str(self.attempt(who, number).id), reason, "attempt")

    def settle_time(self, who: str, when: str, reason: str) -> None:
        self._decide(
            "settle",
            who,
            self._moment(when).isoformat(),
            reason,
            "submitted",
            str(self.attempt(who).id),
        )

    def settle_student(self, who: str, other: Student, reason: str) -> None:
        """Say whose work an unmatched row holds. That is remembered for later downloads."""
        if not self.book.students[who].doubt:
            raise UserError(
                f"{who} is matched already. Only a row that matches nobody, or two people, can be given away."
            )
        self._decide("settle", who, other.id, reason, "student", who.removeprefix("unmatched-"))
        if other.id != who:
            self.book.store.move_student(self.book.lab.name, who, other.id)


def accommodate(store: Store, student: str, days: float, reason: str, author: str) -> str:
    """Move every deadline of one student. Gives their id."""
    known = {
        name: s.id
        for lab in store.labs()
        for s in store.students(lab).values()
        for name in (*s.aliases, s.id)
    }
    if student not in known:
        raise UserError(f"No lab has a student '{student}'. {suggestion(student, known)}")
    store.decide(
        EVERY_LAB,
        Decision(
            "extension", known[student], "", f"{days:g}" if days else "", reason, author, now()
        ),
    )
    return known[student]
