"""The SQLite store: who handed in what, what each run found, and what people decided. No work, run or decision is deleted."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from grader.errors import UserError
from grader.model import Decision, Plan, Run, Student, Submission, decode, digest, encode

from .schema import migrate

EVERY_LAB = "*"
_WAIT_SECONDS = 600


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


class RunRow(NamedTuple):
    id: int
    work: str
    exam: str
    failed: bool
    at: str


def now() -> datetime:
    return datetime.now(timezone.utc).replace(microsecond=0)


def store_path(root: Path) -> Path:
    return root / ".grader" / "gradebook.sqlite"


def work_digest(files: Mapping[str, bytes]) -> str:
    return digest({name: sha256(content).hexdigest() for name, content in files.items()})


@contextmanager
def open_store(root: Path, *, create: bool = False, rehearsal: bool = False) -> Iterator[Store]:
    """A rehearsal works on a throwaway copy. So does reading a store that doesn't exist."""
    path = store_path(root)
    if create and not rehearsal:
        path.parent.mkdir(exist_ok=True)
        if not (ignore := path.parent / ".gitignore").exists():
            ignore.write_text("*\n")
    on_disk = not rehearsal and (create or path.exists())
    try:
        with closing(sqlite3.connect(path if on_disk else "", timeout=_WAIT_SECONDS, isolation_level=None)) as db:
            if rehearsal and path.exists():
                with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as original:
                    original.backup(db)
            migrate(db, path)
            yield Store(db)
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise UserError(
            f"{path} is damaged ({error}). Restore it from a backup, or move it away to start anew."
        ) from None


class Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    # Files

    def put_files(self, files: Mapping[str, bytes]) -> str:
        manifest = {name: sha256(content).hexdigest() for name, content in files.items()}
        work = digest(manifest)
        if self._db.execute("INSERT OR IGNORE INTO works VALUES (?, ?)", (work, _text(manifest))).rowcount:
            self._db.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", [(manifest[n], files[n]) for n in files])
        return work

    def files(self, work: str) -> dict[str, bytes]:
        (manifest,) = self._db.execute("SELECT manifest FROM works WHERE digest = ?", (work,)).fetchone()
        query = "SELECT content FROM blobs WHERE digest = ?"
        return {name: self._db.execute(query, (blob,)).fetchone()[0] for name, blob in decode(manifest, dict).items()}

    # Students and their attempts

    def labs(self) -> list[str]:
        return [lab for (lab,) in self._db.execute("SELECT DISTINCT lab FROM gradings ORDER BY lab")]

    def students(self, lab: str, *, on_roster: bool = False) -> dict[str, Student]:
        rows = self._db.execute("SELECT id, record FROM students WHERE lab = ? AND on_roster >= ?", (lab, on_roster))
        return {name: decode(record, Student) for name, record in rows}

    def put_student(self, lab: str, student: Student, *, on_roster: bool = False) -> None:
        record = (lab, student.id, _text(student), on_roster)
        self._db.execute("INSERT OR REPLACE INTO students VALUES (?, ?, ?, ?)", record)

    def move_student(self, lab: str, old: str, new: str) -> None:
        """Two ids turned out to be one person."""
        for table in ("attempts", "decisions"):
            self._db.execute(f"UPDATE {table} SET student = ? WHERE lab = ? AND student = ?", (new, lab, old))
        self.drop_student(lab, old)

    def drop_student(self, lab: str, student: str) -> None:
        self._db.execute("DELETE FROM students WHERE lab = ? AND id = ?", (lab, student))

    def attempts(self, lab: str, student: str | None = None) -> dict[str, list[Attempt]]:
        """By student, in the order taken in."""
        found: dict[str, list[Attempt]] = {}
        query, values = _for_student("SELECT id, student, record FROM attempts WHERE lab = ?", lab, student)
        for number, who, record in self._db.execute(query, values):
            found.setdefault(who, []).append(replace(decode(record, Attempt), id=number))
        return found

    def put_submission(self, lab: str, submission: Submission, sought: tuple[str, ...]) -> Attempt:
        """Add an attempt, unless it is one that is here already."""
        who = submission.student.id
        attempt = Attempt(
            self.put_files(submission.files), self.put_files(submission.originals), now(), submission.notes,
            submission.problem, submission.submitted, submission.marked_late, submission.group, submission.source,
            () if submission.refused else sought, submission.sequence,
        )  # fmt: skip
        earlier = self.attempts(lab, who).get(who, [])
        # An undated attempt that comes in again after another is the latest once more.
        for known in reversed(earlier if attempt.submitted or attempt.sequence else earlier[-1:]):
            if attempt.sequence and known.sequence != attempt.sequence:
                continue
            undated = attempt.submitted is None or (known.submitted is None and known is earlier[-1])
            if known.originals == attempt.originals and (undated or known.submitted == attempt.submitted):
                attempt = replace(
                    attempt, id=known.id, taken=known.taken, submitted=attempt.submitted or known.submitted
                )
                attempt = replace(
                    attempt, source=attempt.source or known.source, marked_late=attempt.marked_late or known.marked_late
                )
                if attempt != known:
                    self.update_attempt(attempt)
                return attempt
        row = self._db.execute("INSERT INTO attempts VALUES (NULL, ?, ?, ?)", (lab, who, _text(attempt)))
        return replace(attempt, id=row.lastrowid or 0)

    def update_attempt(self, attempt: Attempt) -> None:
        self._db.execute("UPDATE attempts SET record = ? WHERE id = ?", (_text(attempt), attempt.id))

    # Runs

    def answers(self, exam: str) -> str | None:
        row = self._db.execute("SELECT answers FROM exams WHERE key = ?", (exam,)).fetchone()
        return str(row[0]) if row else None

    def plan(self, exam: str) -> Plan:
        plan: Plan = decode(self._db.execute("SELECT plan FROM exams WHERE key = ?", (exam,)).fetchone()[0], Plan)
        return plan

    def put_exam(self, lab: str, exam: str, plan: Plan, answers: bytes) -> None:
        self._db.execute("INSERT OR REPLACE INTO exams VALUES (?, ?, ?, ?)", (exam, lab, _text(plan), answers.decode()))
        if self.last_exam(lab) != exam:
            self._db.execute("INSERT INTO gradings VALUES (NULL, ?, ?, ?)", (lab, exam, now().isoformat()))

    def last_exam(self, lab: str) -> str | None:
        row = self._db.execute("SELECT exam FROM gradings WHERE lab = ? ORDER BY id DESC LIMIT 1", (lab,)).fetchone()
        return str(row[0]) if row else None

    def put_runs(self, lab: str, exam: str, runs: Iterable[tuple[str, Run]]) -> None:
        rows = [(lab, work, exam, bool(run.error), now().isoformat(), _text(run)) for work, run in runs]
        with self.transaction():
            self._db.executemany("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def runs(self, lab: str) -> dict[str, list[RunRow]]:
        """By work, oldest first."""
        found: dict[str, list[RunRow]] = {}
        for row in self._db.execute("SELECT id, work, exam, failed, at FROM runs WHERE lab = ? ORDER BY id", (lab,)):
            found.setdefault(row[1], []).append(RunRow(*row))
        return found

    def run(self, row: RunRow) -> Run:
        run: Run = decode(self._db.execute("SELECT record FROM runs WHERE id = ?", (row.id,)).fetchone()[0], Run)
        return run

    # People's decisions

    def decide(self, lab: str, decision: Decision) -> None:
        self._db.execute("INSERT INTO decisions VALUES (NULL, ?, ?, ?)", (lab, decision.student, _text(decision)))

    def decisions(self, lab: str, student: str | None = None) -> dict[str, list[Decision]]:
        """By student, oldest first."""
        found: dict[str, list[Decision]] = {}
        query, values = _for_student("SELECT student, record FROM decisions WHERE lab = ?", lab, student)
        for who, record in self._db.execute(query, values):
            found.setdefault(who, []).append(replace(decode(record, Decision), student=who))
        return found


def _text(record: object) -> str:
    return encode(record).decode()


def _for_student(query: str, lab: str, student: str | None) -> tuple[str, tuple[str, ...]]:
    return (
        (f"{query} ORDER BY id", (lab,))
        if student is None
        else (f"{query} AND student = ? ORDER BY id", (lab, student))
    )
