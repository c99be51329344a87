"""One lab's column of a platform's export: what goes in each cell, and what that replaces."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fractions import Fraction

from grader.errors import UserError
from grader.formats.tables import Table, fold, tidy_cell
from grader.formats.text import few, points
from grader.model import Report, Scorecard
from grader.reports.spreadsheets import exported_score

from .columns import Columns

_CANVAS_EXCUSE = "EX"
_NOT_TO_BE_GRADED = ("ex", "excused", "exempt", "exempted", "na")
"""Folded. Canvas has N/A for work that isn't assigned to that student."""
_NO_GRADE_YET = re.compile(r"(needsgrading|needsmarking|inprogress)\d*|")
_NUMBER = re.compile(r"(?P<whole>-?[\d.,]{0,20}?)(?:[.,](?P<decimals>\d{1,20}))?")
_ABOVE_MAXIMUM = {
    "moodle": "were cut to it",
    "brightspace": "will be capped, unless the item may exceed it",
}
"""What becomes of a score above the maximum, on the platforms that mind."""


@dataclass(frozen=True, kw_only=True)
class Filling:
    platform: str
    rescale: str | None = None
    """What to do if the platform's maximum is not the lab's: "scaled" or "raw"."""
    zero: Collection[str] = ()
    keep_higher: bool = False
    """Whether a grade on the platform stays, where the new one would lower or erase it."""


class ColumnFiller:
    """Ask for each student's `cell`, and then for the `warnings`."""

    def __init__(
        self, report: Report, table: Table, columns: Columns, position: int, how: Filling
    ) -> None:
        self.position = position
        self._report = report
        self._table = table
        self._columns = columns
        self._how = how
        self._decimal_mark = _decimal_mark(table)
        self._cases: dict[str, list[str]] = defaultdict(list)

    def cell(self, row: list[str], card: Scorecard) -> str | None:
        """What the student's cell is to hold. None if there is nothing to give."""
        who = card.student.id
        held = tidy_cell(row[self.position])
        score = exported_score(card, self._how.zero)
        is_excused = card.status == "excused" and self._how.platform == "canvas"
        if score is None and not is_excused:
            return None
        if fold(held) in _NOT_TO_BE_GRADED:
            if not is_excused:
                self._cases["excused there"].append(who)
            return row[self.position]

        if score is None:
            new = _CANVAS_EXCUSE
        else:
            new = points(self._on_their_scale(score, row, who)).replace(".", self._decimal_mark)
        if _is_a_loss(held, new):
            if self._how.keep_higher:
                self._cases["kept"].append(f"{who} ({held})")
                return row[self.position]
            self._cases["lowered"].append(f"{who} ({held} to {new})")
        if fold(self._table.cell(row, "Grade can be changed")) == "no":
            self._cases["locked"].append(who)
        return new

    def warnings(self) -> Iterator[str]:
        platform = self._how.platform.title()
        cases = self._cases
        if ids := cases["excused there"]:
            yield (
                f"{platform} has {few(ids)} as excused or not assigned, and that is kept. "
                f"For the term's total to agree: grader excuse {self._report.lab} STUDENT"
            )
        if changes := cases["lowered"]:
            # Every one is named: this is the only notice before a grade is lost.
            yield (
                f"Uploading this will LOWER or replace what {platform} has for "
                f"{', '.join(changes)}. To leave those as they are, add --keep-higher."
            )
        if kept := cases["kept"]:
            yield f"Left as {platform} has it, and not lowered or replaced: {few(kept)}."
        for who in cases["locked"]:
            yield f"Moodle has locked the grade of {who}, and will skip it."
        if ids := cases["above"]:
            yield (
                f"The scores of {few(ids)} are above the platform's maximum, "
                f"and {_ABOVE_MAXIMUM[self._how.platform]}."
            )
        if cases["no maximum"] and self._how.platform == "moodle":
            yield (
                "This file doesn't tell the item's maximum. "
                f"See that it is {points(self._report.max_score)} on Moodle."
            )

    def _on_their_scale(self, score: Fraction, row: list[str], who: str) -> Fraction:
        maximum = self._columns.maximum(self.position, row)
        if maximum is None:
            self._cases["no maximum"].append(who)
            return score
        score = self._rescaled(score, maximum)
        if score > maximum and self._how.platform in _ABOVE_MAXIMUM:
            self._cases["above"].append(who)
            if self._how.platform == "moodle":
                return maximum  # Moodle would skip the row, and say nothing.
        return score

    def _rescaled(self, score: Fraction, theirs: Fraction) -> Fraction:
        ours = self._report.max_score
        if not theirs or not ours or points(theirs) == points(ours):
            return score
        if self._how.rescale == "raw":
            return score
        if self._how.rescale == "scaled":
            return score * theirs / ours
        raise UserError(
            f"{self._table.path}: the column is out of {points(theirs)}, "
            f"and the lab {self._report.lab} out of {points(ours)}. "
            "Add --points scaled to convert the scores, or --points raw to write them as they are."
        )


def _is_a_loss(held: str, new: str) -> bool:
    """Whether the cell has a grade that the new one is below, or can't be compared with."""
    if _NO_GRADE_YET.fullmatch(fold(held)):
        return False
    old_number = _parse_grade(held)
    new_number = _parse_grade(new)
    if old_number is None or new_number is None:
        return old_number != 0
    return new_number < old_number


def _parse_grade(text: str) -> Fraction | None:
    """As Canvas reads one: the last point or comma is the decimal mark."""
    found = _NUMBER.fullmatch(text)
    if not found or not re.search(r"\d", text):
        return None
    whole = re.sub(r"[.,]", "", found["whole"])
    return Fraction(f"{whole}.{found['decimals'] or 0}")


def _decimal_mark(table: Table) -> str:
    cells = (cell for _, row in table.rows for cell in row)
    return "," if any(re.fullmatch(r"\d+,\d\d?", cell) for cell in cells) else "."
