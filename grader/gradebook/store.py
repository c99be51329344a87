"""The SQLite store: who handed in what, what each run found, and what people decided. No work, run or decision is deleted."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timezone
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from grader.errors import UserError
from grader.model import Decision, Plan, Run, Student, Submission, digest, to_json
from grader.model.shortcuts import is_on

from .copies import connect, draft_beside, keep_copy, publish, write_draft
from .recovery import advice
from .rows import ALL_RECORDS, ANSWERS, ATTEMPTS, DECISIONS, NOTEBOOK_READER, PLANS, RUNS, STUDENTS
from .rows import Attempt as Attempt
from .schema import NewerFormat, migrate
from .seals import Damage, check_seal, checked_file, checked_manifest, sealed
from .soundness import as_damage, check_store, record_row_count

EVERY_LAB = "*"
_CLOCK_STEP_SECONDS = 2  # The coarsest that file systems keep times in.
_found_sound: dict[Path, tuple[float, ...]] = {}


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
    """A rehearsal works on a throwaway copy. So does reading a store that doesn't exist.

    Raises UserError if the store is damaged, on opening it or later.
    """
    path = store_path(root)
    if create and not rehearsal:
        _create(path)
    exists = path.exists()
    on_disk = exists and not rehearsal
    try:
        with as_damage(), connect(path if on_disk else "") as db:
            if on_disk:
                _check(db, path)
            elif exists:
                with connect(path) as original:
                    _check(original, path)
                    original.backup(db)
            migrate(db, path)
            yield Store(db, path)
    except Damage as damage:
        raise UserError(f"{path} is damaged ({damage}).\n{advice(path)}") from None
    except NewerFormat as error:
        doubt = "If no newer grader has been used here, it is damaged."
        raise UserError(f"{error}\n{doubt} {advice(path)}") from None


def _create(path: Path) -> None:
    """A store appears whole or not at all, so an empty file is always a damaged one."""
    path.parent.mkdir(exist_ok=True)
    if not (ignore := path.parent / ".gitignore").exists():
        ignore.write_text("*\n")
    if path.exists():
        return
    with draft_beside(path) as draft, connect(":memory:") as db:
        if path.exists():  # Another run was first.
            return
        migrate(db, path)
        write_draft(db, draft)
        Path(f"{path}-journal").unlink(missing_ok=True)  # It would be played back into this one.
        publish(draft, path)


def _check(db: sqlite3.Connection, path: Path) -> None:
    """A command may open the store once for each lab, and needn't look it all over each time."""
    status = path.stat()
    state = (status.st_ino, status.st_size, status.st_mtime, status.st_ctime)
    if _found_sound.get(path) == state and is_on("stored-results"):
        return
    a_change_would_show = time.time() - status.st_mtime > _CLOCK_STEP_SECONDS
    check_store(db, path)
    if a_change_would_show:
        _found_sound[path] = state


class Store:
    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self._db = db
        self._path = path

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield
            record_row_count(self._db)

    def keep_copy(self) -> None:
        if self.labs():
            keep_copy(self._db, self._path)

    def seal_old_records(self) -> None:
        for records in ALL_RECORDS:
            update = f"UPDATE {records.table} SET {records.column} = ? WHERE rowid = ?"
            for number, record, *columns in list(records.unsealed(self._db)):
                self._db.execute(update, (sealed(record, *columns), number))

    def _row(self, what: str, query: str, key: object) -> tuple[Any, ...]:
        """A row that another one refers to."""
        row: tuple[Any, ...] | None = self._db.execute(query, (key,)).fetchone()
        if row is None:
            raise Damage(f"{what} is missing")
        return row

    # Files

    def put_files(self, files: Mapping[str, bytes]) -> str:
        manifest = {name: sha256(content).hexdigest() for name, content in files.items()}
        work = digest(manifest)
        if self._db.execute(
            "INSERT OR IGNORE INTO works VALUES (?, ?)", (work, _text(manifest))
        ).rowcount:
            self._db.executemany(
                "INSERT OR IGNORE INTO blobs VALUES (?, ?)",
                [(manifest[n], files[n]) for n in files],
            )
        return work

    def manifest(self, work: str) -> dict[str, str]:
        """The digest of each file, by name."""
        (text,) = self._row("a submission", "SELECT manifest FROM works WHERE digest = ?", work)
        return checked_manifest(work, text)

    def files(self, work: str) -> dict[str, bytes]:
        files = {}
        for name, blob in self.manifest(work).items():
            (content,) = self._row("a file", "SELECT content FROM blobs WHERE digest = ?", blob)
            files[name] = checked_file(blob, content)
        return files

    # Students and their attempts

    def labs(self) -> list[str]:
        return [
            lab for (lab,) in self._db.execute("SELECT DISTINCT lab FROM gradings ORDER BY lab")
        ]

    def students(self, lab: str, *, on_roster: bool = False) -> dict[str, Student]:
        query = "SELECT id, record, on_roster FROM students WHERE lab = ? AND on_roster >= ?"
        rows = self._db.execute(query, (lab, on_roster))
        return {who: STUDENTS.read(record, lab, who, listed) for who, record, listed in rows}

    def put_student(self, lab: str, student: Student, *, on_roster: bool = False) -> None:
        record = sealed(_text(student), lab, student.id, int(on_roster))
        # Nothing is written twice, so a run that changes nothing leaves the file as it was.
        query = "SELECT 1 FROM students WHERE lab = ? AND id = ? AND record = ?"
        if not self._db.execute(query, (lab, student.id, record)).fetchone():
            row = (lab, student.id, record, on_roster)
            self._db.execute("INSERT OR REPLACE INTO students VALUES (?, ?, ?, ?)", row)

    def move_student(self, lab: str, old: str, new: str) -> None:
        """Two ids turned out to be one person."""
        for table in ("attempts", "decisions"):
            self._db.execute(
                f"UPDATE {table} SET student = ? WHERE lab = ? AND student = ?", (new, lab, old)
            )
        self.drop_student(lab, old)

    def drop_student(self, lab: str, student: str) -> None:
        self._db.execute("DELETE FROM students WHERE lab = ? AND id = ?", (lab, student))

    def attempts(self, lab: str, student: str | None = None) -> dict[str, list[Attempt]]:
        """By student, in the order taken in."""
        found: dict[str, list[Attempt]] = {}
        query, values = _for_student(
            "SELECT id, student, record FROM attempts WHERE lab = ?", lab, student
        )
        for number, who, record in self._db.execute(query, values):
            found.setdefault(who, []).append(replace(ATTEMPTS.read(record, lab), id=number))
        return found

    def put_submission(self, lab: str, submission: Submission, sought: tuple[str, ...]) -> Attempt:
        """Add an attempt, unless it is one that is here already."""
        who = submission.student.id
        attempt = Attempt(
            self.put_files(submission.files), self.put_files(submission.originals), now(), submission.notes,
            submission.problem, submission.submitted, submission.marked_late, submission.group, submission.source,
            () if submission.refused else sought, submission.sequence, reader=NOTEBOOK_READER,
        )  # fmt: skip
        earlier = self.attempts(lab, who).get(who, [])
        # An undated attempt that comes in again after another is the latest once more.
        for known in reversed(earlier if attempt.submitted or attempt.sequence else earlier[-1:]):
            if attempt.sequence and known.sequence != attempt.sequence:
                continue
            undated = attempt.submitted is None or (
                known.submitted is None and known is earlier[-1]
            )
            if known.originals == attempt.originals and (
                undated or known.submitted == attempt.submitted
            ):
                attempt = replace(
                    attempt,
                    id=known.id,
                    taken=known.taken,
                    submitted=attempt.submitted or known.submitted,
                )
                attempt = replace(
                    attempt,
                    source=attempt.source or known.source,
                    marked_late=attempt.marked_late or known.marked_late,
                )
                if attempt != known:
                    self.update_attempt(lab, attempt)
                return attempt
        record = sealed(_text(attempt), lab)
        row = self._db.execute("INSERT INTO attempts VALUES (NULL, ?, ?, ?)", (lab, who, record))
        return replace(attempt, id=row.lastrowid or 0)

    def update_attempt(self, lab: str, attempt: Attempt) -> None:
        record = sealed(_text(attempt), lab)
        self._db.execute("UPDATE attempts SET record = ? WHERE id = ?", (record, attempt.id))

    # Runs

    def answers(self, exam: str) -> str | None:
        row = self._db.execute(f"{ANSWERS.select} WHERE key = ?", (exam,)).fetchone()
        if row is None:
            return None
        check_seal(ANSWERS.what, *row[1:])
        return str(row[1])

    def plan(self, exam: str) -> Plan:
        row = self._row(PLANS.what, f"{PLANS.select} WHERE key = ?", exam)
        plan: Plan = PLANS.read(*row[1:])
        return plan

    def put_exam(self, lab: str, exam: str, plan: Plan, answers: bytes) -> None:
        row = (exam, lab, sealed(_text(plan), exam, lab), sealed(answers.decode(), exam, lab))
        if row != self._db.execute("SELECT * FROM exams WHERE key = ?", (exam,)).fetchone():
            self._db.execute("INSERT OR REPLACE INTO exams VALUES (?, ?, ?, ?)", row)
        if self.last_exam(lab) != exam:
            self._db.execute(
                "INSERT INTO gradings VALUES (NULL, ?, ?, ?)", (lab, exam, now().isoformat())
            )

    def last_exam(self, lab: str) -> str | None:
        row = self._db.execute(
            "SELECT exam FROM gradings WHERE lab = ? ORDER BY id DESC LIMIT 1", (lab,)
        ).fetchone()
        return str(row[0]) if row else None

    def put_runs(self, lab: str, exam: str, runs: Iterable[tuple[str, Run]]) -> None:
        rows = []
        for work, run in runs:
            columns = (lab, work, exam, int(bool(run.error)), now().isoformat())
            rows.append((*columns, sealed(_text(run), *columns)))
        with self.transaction():
            self._db.executemany("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def runs(self, lab: str) -> dict[str, list[RunRow]]:
        """By work, oldest first."""
        found: dict[str, list[RunRow]] = {}
        for row in self._db.execute(
            "SELECT id, work, exam, failed, at FROM runs WHERE lab = ? ORDER BY id", (lab,)
        ):
            found.setdefault(row[1], []).append(RunRow(*row))
        return found

    def run(self, row: RunRow) -> Run:
        found = self._row(RUNS.what, f"{RUNS.select} WHERE id = ?", row.id)
        run: Run = RUNS.read(*found[1:])
        return run

    # People's decisions

    def decide(self, lab: str, decision: Decision) -> None:
        row = (lab, decision.student, sealed(_text(decision), lab))
        self._db.execute("INSERT INTO decisions VALUES (NULL, ?, ?, ?)", row)

    def decisions(self, lab: str, student: str | None = None) -> dict[str, list[Decision]]:
        """By student, oldest first."""
        found: dict[str, list[Decision]] = {}
        query, values = _for_student(
            "SELECT student, record FROM decisions WHERE lab = ?", lab, student
        )
        for who, record in self._db.execute(query, values):
            found.setdefault(who, []).append(replace(DECISIONS.read(record, lab), student=who))
        return found


def _text(record: object) -> str:
    return to_json(record).decode()


def _for_student(query: str, lab: str, student: str | None) -> tuple[str, tuple[str, ...]]:
    return (
        (f"{query} ORDER BY id", (lab,))
        if student is None
        else (f"{query} AND student = ? ORDER BY id", (lab, student))
    )
