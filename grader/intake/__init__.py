"""A folder to Submissions. Runs no code."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from grader.course import Lab
from grader.errors import UserError
from grader.model import Student, Submission
from grader.text import decode


def read_one(path: Path, lab: Lab, student: Student) -> Submission:
    paths = [path] if path.is_file() else sorted(path.rglob("*.py"))
    originals = {p.name: p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}
    files = {lab.files[0] if path.is_file() else name: decode(data).encode() for name, data in originals.items()}
    if not files:
        return Submission(student, problem="missing", notes=("Nothing was handed in.",))
    if not set(files) & set(lab.files):
        return Submission(student, {}, originals, (f"There is no {lab.files[0]}.",), "needs_review")
    return Submission(student, files, originals)


def read_own_work(path: Path, lab: Lab) -> Submission:
    return read_one(path / lab.files[0] if (path / lab.files[0]).exists() else path, lab, Student("you"))


def read_download(path: Path, lab: Lab) -> Iterator[Submission]:
    if not path.is_dir():
        raise UserError(f"{path} is not a folder.")
    for entry in sorted(path.iterdir()):
        if not entry.name.startswith("."):
            yield read_one(entry, lab, Student(entry.stem if entry.is_file() else entry.name))
