"""A class list: one's own, or a platform's gradebook export."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from grader.errors import UserError
from grader.formats.dates import parse_moment
from grader.formats.tables import Table, fold, read_table, reuses_process
from grader.model import Student

_ID = re.compile(
    r"(student|user|sis|sisuser|sislogin|login|net|campus|university|orgdefined|canvas|integration)?id|identifier|sid|"
    r"(student|id|matriculation)(number|no|num|nr)|(github)?username|login|user"
)
_EMAIL = re.compile(r"(student)?e?mail(address)?")
_FULL = ("name", "full name", "student name", "student", "display name", "sortable name")
_FIRST = ("first name", "given name", "forename", "first")
_LAST = ("last name", "surname", "family name", "last")
_NOBODY = re.compile(
    r"(?i)points possible|manual posting|muted|student, test|test student|\S*previewuser|(grand )?totals?\b.*"
)


@dataclass
class Roster:
    students: dict[str, Student] = field(default_factory=dict)
    submitted: dict[str, datetime] = field(default_factory=dict)
    """Moodle's downloads carry no times; its worksheet does."""


def _known_headings(cells: list[str]) -> int:
    names = {fold(name) for name in (*_FULL, *_FIRST, *_LAST)}
    return sum(
        bool(_ID.fullmatch(h) or _EMAIL.fullmatch(h) or h in names) for h in map(fold, cells)
    )


def id_columns(table: Table) -> list[int]:
    """The columns that identify a student, the one that gives their id first."""
    headings = [fold(heading) for heading in table.header]
    ids = sorted(
        (n for n, heading in enumerate(headings) if _ID.fullmatch(heading)),
        key=lambda n: headings[n] != "id",
    )
    return ids + [n for n, heading in enumerate(headings) if _EMAIL.fullmatch(heading)]


def read_class_list(path: Path) -> Table:
    return read_table(path, _known_headings, "a column such as id, username, email or name")


def student_in(table: Table, line: int, row: list[str]) -> Student | None:
    """None for a row that is nobody, such as Points Possible or a platform's test account."""

    def cell(*names: str) -> str:
        return "" if (column := table.column(*names)) is None else reuses_process(row[column])

    ids = [
        _bare_id(reuses_process(row[column]), fold(table.header[column]))
        for column in id_columns(table)
    ]
    parts = [cell(*_FIRST), cell(*_LAST)]
    name = " ".join(filter(None, parts)) if all(parts) else cell(*_FULL) or "".join(parts)
    if (
        row == table.header
        or any(_NOBODY.fullmatch(text) for text in (name, *ids[:2]))
        or not fold(name + "".join(ids))
    ):
        return None
    place = f"{table.path}, line {line}"
    if any(
        table.dialect.delimiter in cell.strip().partition("\n")[2]
        for cell in _identifying(table, row)
    ):
        raise UserError(
            f"{place}: a quote that is never closed runs several rows together. Close it."
        )
    if ids and re.fullmatch(r"\d[.,]\d+E\+\d+", ids[0]):
        raise UserError(
            f"{place}: a spreadsheet has shortened the id to {ids[0]}. Export it again, with ids as text."
        )
    if ids and not any(ids):
        raise UserError(f"{place}: '{name}' has no id. Give them one, or delete the row.")
    if any(extra.strip() for extra in row[len(table.header) :]):
        raise UserError(
            f"{place}: this row has more cells than the header. Put quotes around a name that holds a comma."
        )
    who, *aliases = dict.fromkeys(filter(None, ids or [name]))
    is_worksheet = (
        table.column("Identifier") is not None
        and table.column("Last modified (grade)", "Grade") is not None
    )
    return Student(
        who,
        name or None,
        aliases=tuple(aliases),
        group=cell("Group"),
        platform="moodle" * is_worksheet,
    )


def _identifying(table: Table, row: list[str]) -> list[str]:
    return [
        cell for heading, cell in zip(table.header, row, strict=False) if _known_headings([heading])
    ]


def _bare_id(text: str, heading: str) -> str:
    if heading == "identifier" and (
        found := re.fullmatch(r"[^\W\d]+ (\d+)", text)
    ):  # Participant 5501
        return found[1]
    return (
        re.sub(r"^#|(?<=\d)\.0$", "", text)
        if heading in ("orgdefinedid", "username") or text[:-2].isdigit()
        else text
    )


def read_roster(path: Path) -> Roster:
    table, roster = read_class_list(path), Roster()
    lines: dict[str, tuple[int, Student]] = {}
    for line, row in table.rows:
        if not (student := student_in(table, line, row)):
            continue
        first_line, first = lines.setdefault(student.id.casefold(), (line, student))
        if first.name != student.name:
            raise UserError(
                f"{path}, line {line}: the id {student.id} is also on line {first_line}, with another name. Correct one."
            )
        roster.students[first.id] = first
        if (column := table.column("Last modified (submission)")) is not None:
            with suppress(ValueError):
                roster.submitted[first.id] = parse_moment(row[column])
    if not roster.students:
        raise UserError(f"{path} lists no students below its header. Is it the right file?")
    return roster
