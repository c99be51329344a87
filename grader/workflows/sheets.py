"""Writes a sheet for marking, and reads it back. Runs no code."""

from __future__ import annotations

from pathlib import Path

from grader.course import Lab
from grader.gradebook.decisions import Marker
from grader.gradebook.sheet import Imported, import_sheet, write_sheet

from .stored import open_book


def marking_sheet(lab: Lab) -> bytes:
    """A CSV with a row for each student, and a column for each manual part."""
    with open_book(lab) as book:
        return write_sheet(book)


def import_marks(lab: Lab, path: Path, *, on_conflict: str | None = None, author: str) -> Imported:
    """Store all of a sheet's marks and comments, or raise UserError and store none.

    `on_conflict` is "keep" or "replace", for a mark that has changed since the sheet was made.
    """
    with open_book(lab, writing=True) as book:
        return import_sheet(Marker(book, author), path, on_conflict)
