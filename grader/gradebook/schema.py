"""The store's tables. Its format version is the number of migrations applied, kept in SQLite's user_version."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from grader.errors import UserError

# Append only. A released step is never edited, and tests/stores holds a sample of each version.
MIGRATIONS: list[Sequence[str]] = [
    (
        "CREATE TABLE blobs (digest TEXT PRIMARY KEY, content BLOB NOT NULL)",
        "CREATE TABLE works (digest TEXT PRIMARY KEY, manifest TEXT NOT NULL)",
        "CREATE TABLE students (lab TEXT, id TEXT, record TEXT NOT NULL, on_roster INTEGER NOT NULL, "
        "PRIMARY KEY (lab, id))",
        "CREATE TABLE attempts (id INTEGER PRIMARY KEY, lab TEXT NOT NULL, student TEXT NOT NULL, record TEXT NOT NULL)",
        "CREATE INDEX attempts_by_student ON attempts (lab, student)",
        "CREATE TABLE exams (key TEXT PRIMARY KEY, lab TEXT NOT NULL, plan TEXT NOT NULL, answers TEXT NOT NULL)",
        "CREATE TABLE runs (id INTEGER PRIMARY KEY, lab TEXT NOT NULL, work TEXT NOT NULL, exam TEXT NOT NULL, "
        "failed INTEGER NOT NULL, at TEXT NOT NULL, record TEXT NOT NULL)",
        "CREATE INDEX runs_by_work ON runs (lab, work, exam, failed)",
        "CREATE TABLE gradings (id INTEGER PRIMARY KEY, lab TEXT NOT NULL, exam TEXT NOT NULL, at TEXT NOT NULL)",
        "CREATE TABLE decisions (id INTEGER PRIMARY KEY, lab TEXT NOT NULL, student TEXT NOT NULL, record TEXT NOT NULL)",
        "CREATE INDEX decisions_by_student ON decisions (lab, student)",
    ),
]


class NewerFormat(UserError):
    """The store is of a format that this release doesn't know."""


def refuse_newer(version: int, path: Path) -> None:
    if version > len(MIGRATIONS):
        problem = f"{path} was written by a newer grader (format {version})."
        raise NewerFormat(f"{problem} Upgrade the grader to open it.")


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Bring the store up to date in one transaction. An older one is first copied beside itself."""

    def version() -> int:
        return int(db.execute("PRAGMA user_version").fetchone()[0])

    refuse_newer(version(), path)
    if version() == len(MIGRATIONS):
        return
    if version() and db.execute("PRAGMA database_list").fetchone()[2]:
        backup = sqlite3.connect(path.with_name(f"{path.stem}.format{version()}{path.suffix}"))
        db.backup(backup)
        backup.close()
    db.execute("BEGIN IMMEDIATE")
    with db:
        for step in MIGRATIONS[version() :]:  # Asked again, in case another process got here first.
            for statement in step:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
