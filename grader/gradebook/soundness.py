"""Looks over a whole store for damage."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from grader.model import Student
from grader.model.decisions import SettledWork

from . import format1, schema
from .rows import ALL_RECORDS, DECISIONS, RUNS, Attempt
from .seals import Damage, check_seal, checked_file, checked_manifest, parse

_NUMBERED = ("attempts", "runs", "gradings", "decisions")
_TABLES = (*_NUMBERED, "blobs", "works", "students", "exams")
# What SQLite says when the fault lies around the file, and not in it.
_OUTSIDE_TROUBLE = ("locked", "locking", "is full", "I/O", "unable to open", "readonly", "denied")


@contextmanager
def as_damage() -> Iterator[None]:
    """Raises Damage in place of the errors by which SQLite reports it."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if str(error).startswith("Could not decode"):
            raise Damage("a record is not valid UTF-8") from None
        if type(error) is sqlite3.DatabaseError:
            raise Damage(str(error).partition("\n")[0][:80]) from None
        raise


def is_outside_trouble(error: sqlite3.OperationalError) -> bool:
    return any(words in str(error) for words in _OUTSIDE_TROUBLE)


def check_store(db: sqlite3.Connection, path: Path) -> None:
    """Check a store or a copy, by the rules of its own format. Raises Damage. Changes nothing."""
    db.execute("BEGIN")  # Writers wait, so that all of it is seen at one moment.
    try:
        with as_damage():
            _check_file(db, path)
            _check_rows(db)
    except sqlite3.OperationalError as error:
        if is_outside_trouble(error):
            raise
        raise Damage(str(error)) from None
    except UnicodeDecodeError:  # SQLite's message quoted the broken bytes.
        raise Damage("its tables are unreadable") from None
    finally:
        db.rollback()


def record_row_count(db: sqlite3.Connection) -> None:
    """Keep the number of rows in a spare field of the file's header, so that a lost one shows."""
    count = _row_count(db)
    if count != _pragma(db, "application_id"):
        db.execute(f"PRAGMA application_id = {count}")


def count_rows(db: sqlite3.Connection, table: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def _row_count(db: sqlite3.Connection) -> int:
    return sum(count_rows(db, table) for table in _TABLES)


def _pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def _check_file(db: sqlite3.Connection, path: Path) -> None:
    version = schema.format_of(db)
    size = path.stat().st_size
    if size == 0:
        raise Damage("the file is empty")
    if size % _pragma(db, "page_size"):
        raise Damage("the file does not end where it should")
    schema.refuse_newer(version, path)
    if version < 1 or not _definitions_at(version) <= _definitions(db):
        raise Damage("its tables are not a gradebook's")
    (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise Damage(f"SQLite finds: {verdict.splitlines()[-1]}")


def _definitions(db: sqlite3.Connection) -> set[tuple[str, ...]]:
    return set(db.execute("SELECT type, name, tbl_name, sql FROM sqlite_master"))


def _definitions_at(version: int) -> set[tuple[str, ...]]:
    with closing(sqlite3.connect(":memory:")) as model:
        schema.apply_steps(model, schema.MIGRATIONS[:version])
        return _definitions(model)


def _check_rows(db: sqlite3.Connection) -> None:
    works = _check_works(db)
    decisions_sealed = _check_decisions(db, works)
    others_sealed = _check_other_records(db, works)
    exams = set(db.execute("SELECT lab, key FROM exams"))
    for table in ("gradings", "runs"):
        if not exams.issuperset(db.execute(f"SELECT lab, exam FROM {table}")):
            raise Damage("a lab's list of tests is missing")
    for table in _NUMBERED:
        (last,) = db.execute(f"SELECT max(id) FROM {table}").fetchone()
        if count_rows(db, table) != (last or 0):
            raise Damage(f"one of its {table} is missing")
    # The first release keeps no count, and leaves an unsealed record whenever it drops a student.
    if decisions_sealed and others_sealed and _row_count(db) < _pragma(db, "application_id"):
        raise Damage("a record is missing")


def _check_works(db: sqlite3.Connection) -> set[str]:
    """Gives their digests."""
    files = set()
    for name, content in db.execute("SELECT digest, content FROM blobs"):
        checked_file(name, content)
        files.add(name)
    works = set()
    for work, manifest in db.execute("SELECT digest, manifest FROM works"):
        if not files.issuperset(checked_manifest(work, manifest).values()):
            raise Damage("a stored file is missing")
        works.add(work)
    return works


def _check_decisions(db: sqlite3.Connection, works: set[str]) -> bool:
    """Gives whether all are sealed.

    Each is read, since a seal doesn't show that a record is of the format that the file claims.
    """
    is_format_1 = schema.format_of(db) == 1
    all_sealed = True
    for _, text, lab in db.execute(DECISIONS.select):
        if not check_seal(DECISIONS.what, text, lab):
            all_sealed = False
        if is_format_1:
            decision = format1.read_decision(text, lab)
        else:
            decision = parse(DECISIONS.what, text, DECISIONS.kind)
        if isinstance(decision, SettledWork) and decision.work not in works:
            raise Damage("a submission's files are missing")
    return all_sealed


def _check_other_records(db: sqlite3.Connection, works: set[str]) -> bool:
    """Gives whether all are sealed. One that isn't must at least make sense."""
    all_sealed = True
    for records in ALL_RECORDS:
        if records is DECISIONS:
            continue
        for _, text, *columns in records.unsealed(db):
            all_sealed = False
            record = records.read(text, *columns)
            if records is RUNS:
                _check_time_of_run(columns[-1])
            if isinstance(record, Student) and record.id != columns[1]:
                raise Damage(f"{records.what} has been altered")
            if isinstance(record, Attempt) and not works >= {record.work, record.originals}:
                raise Damage("a submission's files are missing")
    return all_sealed


def _check_time_of_run(at: str) -> None:
    try:
        datetime.fromisoformat(at)
    except (ValueError, TypeError):
        raise Damage(f"{RUNS.what} is unreadable") from None
