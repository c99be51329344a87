"""Fills scores into the instructor's own gradebook export, in its own dialect.

A student without a score gets no row at all, since on some platforms a blank cell erases what is there.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction

from grader.errors import UserError, suggestion
from grader.formats.tables import Table, as_text, fold, reuses_process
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
    column, warnings = _grade_column(report, table, how), list[str]()
    cards = _cards_by_person(report, [person for person in people if person], warnings)
    decimal = (
        ","
        if any(re.fullmatch(r"\d+,\d\d?", cell) for _, row in table.rows for cell in row)
        else "."
    )
    rows, over = [table.header], []
    for (_, original), person in zip(table.rows, people, strict=True):
        row = list(original)
        if person is None:
            rows += (
                [row] if {"pointspossible", "manualposting", "muted"} & set(map(fold, row)) else []
            )
        elif (
            (card := cards.get(person.id)) and card.status == "excused" and how.platform == "canvas"
        ):
            rows.append([*row[:column], "EX", *row[column + 1 :]])
        elif card and (score := exported_score(card, how.zero)) is not None:
            most = _platform_maximum(table, column, row, how.platform)
            score = _on_platforms_scale(score, report.max_score, most, table, how)
            if most is not None and score > most and how.platform in ("moodle", "brightspace"):
                over.append(card.student.id)
                score = (
                    most if how.platform == "moodle" else score
                )  # Moodle would skip the row, and say nothing.
            row[column] = points(score).replace(".", decimal)
            rows.append(_with_comments(row, table, card))
            if (locked := table.column("Grade can be changed")) is not None and fold(
                row[locked]
            ) == "no":
                warnings.append(
                    f"Moodle has locked the grade of {card.student.id}, and will skip it."
                )
    if over:
        done = (
            "were cut to it"
            if how.platform == "moodle"
            else "will be capped, unless the item may exceed it"
        )
        warnings.append(f"The scores of {few(over)} are above the platform's maximum, and {done}.")
    if how.platform != "canvas" and (
        excused := [c.student.id for c in report.scorecards if c.status == "excused"]
    ):
        warnings.append(f"This file can't excuse anyone. Excuse {few(excused)} on the platform.")
    return table.dialect.write(rows), warnings


def _grade_column(report: Report, table: Table, how: Filling) -> int:
    headings = [reuses_process(heading) for heading in table.header]
    titles = {
        n: found["title"]
        for n, h in enumerate(headings)
        if (found := re.fullmatch(_GRADE_HEADINGS[how.platform], h))
    }
    wanted = {fold(text) for text in ([how.column] if how.column else [report.title, report.lab])}
    named = [n for n, heading in enumerate(headings) if how.column and fold(heading) in wanted]
    named = named or [n for n, title in titles.items() if fold(title) in wanted]
    if len(named) == 1 or (len(titles) == 1 and not how.column):
        return (named or list(titles))[0]
    if not titles and not how.column:
        raise UserError(
            f"{table.path} has no grade column as {how.platform.title()} writes it. Create the assignment there and "
            "export again, or name the column with --column."
        )
    choices = [headings[n] for n in titles] or headings
    raise UserError(
        f"{table.path}: say which column is this lab's, with --column. {suggestion(how.column or '', choices)}"
    )


def _cards_by_person(
    report: Report, people: list[Student], warnings: list[str]
) -> dict[str, Scorecard]:
    directory, claims = Directory(people), []
    for card in report.scorecards:
        if card.student.doubt:
            continue
        members = (
            directory.members(card.student.name or "")
            if card.student.platform == "moodle" and card.source
            else []
        )
        found, exact = (members, True) if members else directory.find(card.student)
        claims += [(person.id, exact, card) for person in found if members or len(found) == 1]
    strongest = {who for who, exact, _ in claims if exact}
    claims = [(who, exact, card) for who, exact, card in claims if exact or who not in strongest]
    count = Counter(who for who, _, _ in claims)
    cards = {who: card for who, _, card in claims if count[who] == 1}
    placed = {card.student.id for card in cards.values()}
    lost = [
        card.student.id
        for card in report.scorecards
        if card.score is not None and card.student.id not in placed
    ]
    if lost and not placed:
        raise UserError(
            "No student in the template matches a graded one. Grade again with this file as --roster, to see why."
        )
    if lost:
        warnings.append(
            f"No single row of the template is {few(lost)}, so those scores are NOT in the file."
        )
    return cards


def _platform_maximum(table: Table, column: int, row: list[str], platform: str) -> Fraction | None:
    text = ""
    if platform == "canvas":
        text = next(
            (
                cells[column]
                for _, cells in table.rows[:3]
                if "pointspossible" in map(fold, cells[:2])
            ),
            "",
        )
    elif platform == "moodle":
        text = row[position] if (position := table.column("Maximum Grade")) is not None else ""
    elif found := re.fullmatch(_GRADE_HEADINGS[platform], reuses_process(table.header[column])):
        text = found["most"] or ""
    number = re.fullmatch(r"([\d.,]*?)(?:[.,](\d\d?|0+))?", reuses_process(text))
    whole = re.sub(r"\D", "", number[1]) if number else ""
    return Fraction(f"{whole}.{number[2] or 0}") if number and whole else None


def _on_platforms_scale(
    score: Fraction, ours: Fraction, theirs: Fraction | None, table: Table, how: Filling
) -> Fraction:
    if not theirs or not ours or points(theirs) == points(ours) or how.rescale == "raw":
        return score
    if how.rescale == "scaled":
        return score * theirs / ours
    raise UserError(
        f"{table.path}: the column is out of {points(theirs)}, and the lab out of {points(ours)}. "
        "Add --points scaled to convert the scores, or --points raw to write them as they are."
    )


def _with_comments(row: list[str], table: Table, card: Scorecard) -> list[str]:
    """Staff's comments are added to what the cell holds."""
    from html import escape

    if (column := table.column("Feedback comments", "Feedback to Learner")) is not None:
        fresh = [
            text
            for comment in card.comments
            if (text := escape(comment, quote=False)) not in row[column]
        ]
        if fresh:
            row[column] = (
                "\n".join([row[column], *fresh]) if row[column] else as_text("\n".join(fresh))
            )
    return row
