"""The sheet that TAs fill in. Each row records what its author saw, so nobody overwrites a mark unawares."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from grader.errors import UserError, suggestion
from grader.formats.tables import Dialect, Table, as_text, fold, read_table, reuses_process
from grader.formats.text import points
from grader.model import Decision

from .book import Book, in_force
from .decisions import Marker, read_points

_OTHER_COLUMNS = ("id", "name", "status", "comment", "reason", "version")


def write_sheet(book: Book) -> bytes:
    parts = [part for part in book.lab.parts if part.manual]
    rows = [
        [
            "id",
            "name",
            "status",
            *(as_text(f"{p.name} (out of {points(p.points)})") for p in parts),
            "comment",
            "reason",
            "version",
        ]
    ]
    for card in book.report().scorecards:
        who, decisions = card.student.id, book.decisions.get(card.student.id, [])
        marks = in_force(decisions, "mark")
        cells = [
            points(Fraction(marks[part.name].value)) if part.name in marks else "" for part in parts
        ]
        rows.append(
            [
                as_text(who),
                as_text(card.student.name or ""),
                card.status,
                *cells,
                "",
                "",
                f"v{len(decisions)}",
            ]
        )
    return Dialect(bom=codecs.BOM_UTF8).write(rows)


@dataclass
class Imported:
    marks: int = 0
    comments: int = 0
    conflicts: list[str] = field(default_factory=list)


def import_sheet(marker: Marker, path: Path, on_conflict: str | None) -> Imported:
    """All of the sheet, or, on any mistake or unsettled conflict, none. A blank cell changes nothing."""
    table = read_table(
        path,
        lambda cells: sum(map(bool, cells)) * ("id" in map(fold, cells)),
        "an 'id' column, as 'grader sheet' writes",
    )
    columns, result, problems, seen = (
        _part_columns(table, marker.book),
        Imported(),
        [],
        dict[str, int](),
    )
    for line, row in table.rows:
        cell = {
            name: "" if (n := table.column(name)) is None else row[n].strip()
            for name in _OTHER_COLUMNS
        }
        try:
            if not cell["comment"] and not any(row[column].strip() for column in columns):
                continue
            who = marker.book.find(reuses_process(cell["id"])).id
            if seen.setdefault(who, line) != line:
                raise UserError(f"{who} is also on line {seen[who]}. Keep one row.")
            _import_row(
                marker,
                who,
                {name: reuses_process(row[n]) for n, name in columns.items()},
                cell,
                path,
                on_conflict,
                result,
            )
        except UserError as error:
            problems.append(f"{path}, line {line}: {error}")
    if result.conflicts and not on_conflict:
        problems += [
            *result.conflicts,
            "Settle these with --on-conflict keep, or --on-conflict replace.",
        ]
    if problems:
        raise UserError(
            "Nothing was imported.\n"
            + "\n".join(problems if len(problems) < 40 else [*problems[:38], "...", problems[-1]])
        )
    return result


def _part_columns(table: Table, book: Book) -> dict[int, str]:
    names, columns = {part.name.casefold(): part.name for part in book.lab.parts}, {}
    for position, heading in enumerate(table.header):
        name = re.sub(r"(?i) \(out of [\d.,]+\)$", "", reuses_process(heading))
        is_other = fold(name) in _OTHER_COLUMNS and name == reuses_process(heading)
        if name.casefold() in names and not is_other:
            columns[position] = names[name.casefold()]
        elif not is_other and any(
            re.fullmatch(r"[\d.,]+", row[position].strip()) for _, row in table.rows
        ):
            # A column of words is somebody's own notes. One of numbers may be marks, which must not be dropped.
            raise UserError(
                f"{table.path}: the column '{name}' is no part of the lab. {suggestion(name, names.values())}"
            )
    return columns


def _import_row(
    marker: Marker,
    who: str,
    values: dict[str, str],
    cell: dict[str, str],
    path: Path,
    on_conflict: str | None,
    result: Imported,
) -> None:
    decisions = marker.book.decisions.get(who, [])
    version = int(found[1]) if (found := re.fullmatch(r"[vV]?(\d{1,9})", cell["version"])) else 0
    then, now = in_force(decisions[:version], "mark"), in_force(decisions, "mark")
    most = {part.name: part.points for part in marker.book.lab.parts}
    for part, text in values.items():
        if not text or (value := points(read_points(text, most[part], part))) in (
            _shown(then.get(part)),
            _shown(now.get(part)),
        ):
            continue
        if (other := now.get(part)) and other != then.get(part):
            result.conflicts.append(
                f"{who}, '{part}': the sheet has {value}, and {other.author} has given {_shown(other)}."
            )
            if on_conflict != "replace":
                continue
        marker.mark(who, part, text, cell["reason"] or f"from {path.name}")
        result.marks += 1
    if cell["comment"] and cell["comment"] not in [
        comment.value for comment in in_force(decisions, "comment").values()
    ]:
        marker.comment(who, cell["comment"])
        result.comments += 1


def _shown(mark: Decision | None) -> str:
    return points(Fraction(mark.value)) if mark else ""
