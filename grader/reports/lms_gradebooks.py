"""Fills scores into the instructor's own gradebook export, in its own dialect.

A student without a score gets no row at all, since on some platforms a blank cell erases what is
there.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from html import escape
from typing import NamedTuple

from grader.errors import UserError, suggestion
from grader.formats.tables import Table, as_text, fold, tidy_cell
from grader.formats.text import points
from grader.model import Report, Scorecard, Student
from grader.model.people import Directory

from .spreadsheets import exported_score, few

_GRADE_HEADINGS = {
    "canvas": r"(?P<title>.+) \(\d+\)",
    "moodle": r"(?P<title>)Grade",
    "blackboard": r"(?P<title>.+?) ?\[Total Pts: (?:up to )?(?P<most>[\d.,]+)[^]]*] ?\|\d+",
    "brightspace": r"(?P<title>.+) Points Grade(?: <.*?MaxPoints:(?P<most>[\d.,]+).*>)?",
}
PLATFORMS = tuple(_GRADE_HEADINGS)

_CANVAS_SETTINGS = {"pointspossible", "manualposting", "muted"}
"""Cells that mark the rows under Canvas's header that are no student's, and are kept."""
_ABOVE_MAXIMUM = {
    "moodle": "were cut to it",
    "brightspace": "will be capped, unless the item may exceed it",
}
"""What becomes of a score above the maximum, on the platforms that mind."""


@dataclass(frozen=True)
class Filling:
    platform: str
    column: str | None = None
    rescale: str | None = None
    """What to do if the platform's maximum is not the lab's: "scaled" or "raw"."""
    zero: Collection[str] = ()


def fill_template(
    report: Report, table: Table, people: Sequence[Student | None], how: Filling
) -> tuple[bytes, list[str]]:
    """`people` says who each of the table's rows is. Gives the file, and warnings."""
    filler = _RowFiller(report, table, how)
    cards = _cards_by_person(report, [person for person in people if person])
    warnings = _check_all_placed(report, cards)

    rows = [table.header]
    for (_, row), person in zip(table.rows, people, strict=True):
        if person is None:
            if _CANVAS_SETTINGS.intersection(map(fold, row)):
                rows.append(list(row))
        elif person.id in cards and (filled := filler.fill(row, cards[person.id])):
            rows.append(filled)
    warnings += filler.warnings()

    excused = [card.student.id for card in report.scorecards if card.status == "excused"]
    if excused and how.platform != "canvas":
        warnings.append(f"This file can't excuse anyone. Excuse {few(excused)} on the platform.")
    return table.dialect.write(rows), warnings


class _RowFiller:
    """Made for one template. `fill` each student's row, and then ask for the `warnings`."""

    def __init__(self, report: Report, table: Table, how: Filling) -> None:
        self._lab_maximum = report.max_score
        self._table = table
        self._how = how
        self._column = _grade_column(report, table, how)
        self._decimal_mark = _decimal_mark(table)
        self._locked: list[str] = []
        self._above_maximum: list[str] = []

    def fill(self, original: Sequence[str], card: Scorecard) -> list[str] | None:
        """A copy of the row with the student's grade in it, or None if there is none to give."""
        row = list(original)
        platform = self._how.platform
        if card.status == "excused" and platform == "canvas":
            return [*row[: self._column], "EX", *row[self._column + 1 :]]
        score = exported_score(card, self._how.zero)
        if score is None:
            return None

        maximum = _parse_number(self._maximum_as_written(row))
        score = self._rescaled(score, maximum)
        if maximum is not None and score > maximum and platform in _ABOVE_MAXIMUM:
            self._above_maximum.append(card.student.id)
            if platform == "moodle":
                score = maximum  # Moodle would skip the row, and say nothing.
        row[self._column] = points(score).replace(".", self._decimal_mark)
        _add_comments(row, self._table, card)

        changeable = self._table.column("Grade can be changed")
        if changeable is not None and fold(row[changeable]) == "no":
            self._locked.append(card.student.id)
        return row

    def warnings(self) -> Iterator[str]:
        for who in self._locked:
            yield f"Moodle has locked the grade of {who}, and will skip it."
        if self._above_maximum:
            yield (
                f"The scores of {few(self._above_maximum)} are above the platform's maximum, "
                f"and {_ABOVE_MAXIMUM[self._how.platform]}."
            )

    def _maximum_as_written(self, row: list[str]) -> str:
        """Canvas has it in a row near the top, Moodle in a column, the others in the heading."""
        table = self._table
        if self._how.platform == "canvas":
            for _, cells in table.rows[:3]:
                if "pointspossible" in map(fold, cells[:2]):
                    return cells[self._column]
            return ""
        if self._how.platform == "moodle":
            position = table.column("Maximum Grade")
            return "" if position is None else row[position]
        heading = tidy_cell(table.header[self._column])
        if found := re.fullmatch(_GRADE_HEADINGS[self._how.platform], heading):
            return found["most"] or ""
        return ""

    def _rescaled(self, score: Fraction, theirs: Fraction | None) -> Fraction:
        ours = self._lab_maximum
        if not theirs or not ours or points(theirs) == points(ours):
            return score
        if self._how.rescale == "raw":
            return score
        if self._how.rescale == "scaled":
            return score * theirs / ours
        raise UserError(
            f"{self._table.path}: the column is out of {points(theirs)}, "
            f"and the lab out of {points(ours)}. "
            "Add --points scaled to convert the scores, or --points raw to write them as they are."
        )


def _grade_column(report: Report, table: Table, how: Filling) -> int:
    headings = [tidy_cell(heading) for heading in table.header]
    titles: dict[int, str] = {}
    for position, heading in enumerate(headings):
        if found := re.fullmatch(_GRADE_HEADINGS[how.platform], heading):
            titles[position] = found["title"]

    if how.column:
        by_heading = _columns_named(dict(enumerate(headings)), how.column)
        candidates = by_heading or _columns_named(titles, how.column)
    elif titles:
        # Failing a match by name, the only grade column is taken, if there is only one.
        candidates = _columns_named(titles, report.title, report.lab) or list(titles)
    else:
        raise UserError(
            f"{table.path} has no grade column as {how.platform.title()} writes it. "
            "Create the assignment there and export again, or name the column with --column."
        )
    if len(candidates) == 1:
        return candidates[0]
    choices = [headings[position] for position in titles] or headings
    advice = suggestion(how.column or "", choices)
    raise UserError(f"{table.path}: say which column is this lab's, with --column. {advice}")


def _columns_named(columns: dict[int, str], *names: str) -> list[int]:
    wanted = {fold(name) for name in names}
    return [position for position, name in columns.items() if fold(name) in wanted]


def _decimal_mark(table: Table) -> str:
    cells = (cell for _, row in table.rows for cell in row)
    return "," if any(re.fullmatch(r"\d+,\d\d?", cell) for cell in cells) else "."


def _parse_number(text: str) -> Fraction | None:
    """Reads 1,000.50 and 1.000,50 alike: a last mark before one or two digits, or only zeros, is
    the decimal one."""
    found = re.fullmatch(r"([\d.,]*?)(?:[.,](\d\d?|0+))?", tidy_cell(text))
    if not found:
        return None
    whole = re.sub(r"\D", "", found[1])
    decimals = found[2] or "0"
    return Fraction(f"{whole}.{decimals}") if whole else None


def _add_comments(row: list[str], table: Table, card: Scorecard) -> None:
    """Staff's comments are added to what the cell holds, unless it holds them already."""
    column = table.column("Feedback comments", "Feedback to Learner")
    if column is None:
        return
    escaped = [escape(comment, quote=False) for comment in card.comments]
    fresh = [comment for comment in escaped if comment not in row[column]]
    if not fresh:
        return
    if row[column]:
        row[column] = "\n".join([row[column], *fresh])
    else:
        row[column] = as_text("\n".join(fresh))


class _Claim(NamedTuple):
    """That a scorecard belongs to a person in the template."""

    person: str
    card: Scorecard
    is_exact: bool


def _cards_by_person(report: Report, people: list[Student]) -> dict[str, Scorecard]:
    """An exact claim beats a loose one. A person with two equal claims gets neither."""
    directory = Directory(people)
    claims = [claim for card in report.scorecards for claim in _claims(card, directory)]
    claimed_exactly = {claim.person for claim in claims if claim.is_exact}
    best = [claim for claim in claims if claim.is_exact or claim.person not in claimed_exactly]
    count = Counter(claim.person for claim in best)
    return {claim.person: claim.card for claim in best if count[claim.person] == 1}


def _claims(card: Scorecard, directory: Directory) -> list[_Claim]:
    student = card.student
    if student.doubt:
        return []
    # In a Moodle download, the name may be a group's.
    may_be_group = student.platform == "moodle" and card.source
    if may_be_group and (members := directory.members(student.name or "")):
        return [_Claim(member.id, card, is_exact=True) for member in members]
    found, is_exact = directory.find(student)
    if len(found) != 1:
        return []
    return [_Claim(found[0].id, card, is_exact)]


def _check_all_placed(report: Report, cards: dict[str, Scorecard]) -> list[str]:
    """Warns of scores that have no row, and refuses a template that has a row for none."""
    placed = {card.student.id for card in cards.values()}
    scored = [card.student.id for card in report.scorecards if card.score is not None]
    lost = [who for who in scored if who not in placed]
    if not lost:
        return []
    if not placed:
        raise UserError(
            "No student in the template matches a graded one. "
            "Grade again with this file as --roster, to see why."
        )
    return [f"No single row of the template is {few(lost)}, so those scores are NOT in the file."]
