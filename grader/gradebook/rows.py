"""The kinds of record that the store holds, and how each is sealed and read."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from grader.model import Decision, Plan, Run, Student

from .seals import check_seal, parse

NOTEBOOK_READER = 1
"""Raise it when notebooks are read in a new way. Stored ones are then read again."""


class Attempt(Struct, frozen=True):
    """A stored submission. `work` and `originals` name sets of files."""

    work: str
    originals: str
    taken: datetime
    notes: tuple[str, ...] = ()
    problem: Literal["missing", "needs_review"] | None = None
    submitted: datetime | None = None
    marked_late: bool = False
    group: str = ""
    source: str = ""
    sought: tuple[str, ...] = ()
    """The file names that the lab asked for when `work` was picked out of `originals`; none if it can't be."""
    sequence: int = 0
    id: int = 0
    reader: int = 0
    """What NOTEBOOK_READER was when `work` was picked."""


@dataclass(frozen=True)
class Records:
    """A column of JSON records."""

    what: str
    table: str
    column: str
    kind: Any
    covered: str
    """The other columns that a record's seal covers."""

    @property
    def select(self) -> str:
        return f"SELECT rowid, {self.column}, {self.covered} FROM {self.table}"

    def read(self, record: str, *columns: object) -> Any:
        check_seal(self.what, record, *columns)
        return parse(self.what, record, self.kind)

    def unsealed(self, db: sqlite3.Connection) -> Iterator[tuple[Any, ...]]:
        """The rows that have no seal, as `select` gives them. All others are checked on the way."""
        for row in db.execute(self.select):
            if not check_seal(self.what, *row[1:]):
                yield row


# The first release moves attempts and decisions between students without sealing them anew.
# So `student` is left out, and is checked against its index.
ATTEMPTS = Records("an attempt", "attempts", "record", Attempt, "lab")
DECISIONS = Records("a mark or other decision", "decisions", "record", Decision, "lab")
STUDENTS = Records("a student's record", "students", "record", Student, "lab, id, on_roster")
RUNS = Records("a result", "runs", "record", Run, "lab, work, exam, failed, at")
PLANS = Records("a lab's list of tests", "exams", "plan", Plan, "key, lab")
ANSWERS = Records("a lab's answer key", "exams", "answers", dict, "key, lab")
ALL_RECORDS = (ATTEMPTS, DECISIONS, STUDENTS, RUNS, PLANS, ANSWERS)
