"""mark, adjust, comment, sheet, extend, accommodate, excuse and settle: what people decide."""

from __future__ import annotations

import getpass
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from grader.errors import UserError
from grader.formats.text import plural, points

from .common import (
    ANY_PATH,
    EXISTING,
    ExitCode,
    TakesDashedText,
    course_option,
    find_course,
    say,
    warn,
)

if TYPE_CHECKING:
    from grader.model import Adjustment, Scorecard

_STUDENTS_SHOWN = 20
_Command = TypeVar("_Command", bound=Callable[..., object])


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        return "unknown"


_author_option = click.option(
    "--author",
    envvar="GRADER_AUTHOR",
    default=_login,
    help="By default, $GRADER_AUTHOR or your login.",
)
_reason_option = click.option(
    "--reason", default="", help="For staff and for appeals. Students don't see it."
)
_clear_option = click.option("--clear", is_flag=True, help="Withdraw it. The history keeps it.")


def _about_a_student(function: _Command) -> _Command:
    # As with decorators, the last one applied comes first.
    function = course_option(function)
    function = _author_option(function)
    function = click.argument("student")(function)
    return click.argument("lab_name", metavar="LAB")(function)


def standing(card: Scorecard) -> str:
    """A student's score in a sentence, with the reasons for any adjustments."""
    from grader.reports.feedback import STATUS_WORDS

    who = card.student.id
    if card.score is None:
        return f"{who} has no score: {STATUS_WORDS[card.status]}."
    total = f"{who} has {points(card.score)} of {points(card.max_score)}"
    if not card.complete:
        total += " so far"
    reasons = [_explained(adjustment) for adjustment in card.adjustments]
    if card.slip_days:
        reasons.append(f"Slip days: {card.slip_days.spent} spent here, {card.slip_days.left} left.")
    return " ".join([f"{total}.", *reasons])


def _explained(adjustment: Adjustment) -> str:
    if adjustment.kind != "staff":
        return adjustment.reason
    return f"Adjusted by {points(adjustment.points)}: {adjustment.reason.rstrip('.')}."


def _show_standings(cards: list[Scorecard]) -> None:
    for card in cards[:_STUDENTS_SHOWN]:
        say(standing(card))
    if len(cards) > _STUDENTS_SHOWN:
        say(f"and {len(cards) - _STUDENTS_SHOWN} more")


# Unknown options are let through so that -1 is refused as points, and not as a flag.
@click.command(context_settings={"ignore_unknown_options": True})
@_about_a_student
@click.argument("part")
@click.argument("value", metavar="[POINTS]", required=False)
@_reason_option
@_clear_option
def mark(
    *,
    lab_name: str,
    student: str,
    part: str,
    value: str | None,
    reason: str,
    clear: bool,
    author: str,
    root: Path | None,
) -> None:
    """Set a manual part, or override an automatic one.

    STUDENT may be a failure group. A member who was marked on their own keeps that mark.
    """
    from grader.workflows.mark import set_mark

    if (value is None) != clear:
        raise UserError("Give either POINTS or --clear.")
    lab = find_course(root).lab(lab_name)
    marked = set_mark(lab, student, part, value, reason=reason, author=author)
    if marked.kept:
        warn(f"Left as they were marked before: {', '.join(marked.kept)}.")
    _show_standings(marked.scorecards)


@click.command(context_settings={"ignore_unknown_options": True})
@_about_a_student
@click.argument("value", metavar="[POINTS]", required=False)
@click.option("--reason", default="", help="Why. The student sees it beside the points.")
@click.option("--clear", is_flag=True, help="Withdraw the one with this --reason, or all of them.")
def adjust(
    *,
    lab_name: str,
    student: str,
    value: str | None,
    reason: str,
    clear: bool,
    author: str,
    root: Path | None,
) -> None:
    """Take points off a lab's total, or add some.

    POINTS is like -2 or +1.5, and applies after lateness. Adjustments add up, but one with the same
    reason replaces the earlier one. STUDENT may be a failure group.
    """
    from grader.workflows.mark import adjust_total

    if (value is None) != clear:
        raise UserError("Give either POINTS or --clear.")
    lab = find_course(root).lab(lab_name)
    _show_standings(adjust_total(lab, student, value, reason=reason, author=author))
    if not clear:
        warn("The reason is shown in the student's feedback.")


@click.command(cls=TakesDashedText)
@_about_a_student
@click.argument("text", required=False)
@_clear_option
def comment(
    lab_name: str, student: str, text: str | None, clear: bool, author: str, root: Path | None
) -> None:
    """Add a comment to a student's feedback, or a whole group's."""
    from grader.workflows.mark import add_comment, clear_comments

    if (not text) != clear:
        raise UserError("Give either the comment's TEXT or --clear.")
    lab = find_course(root).lab(lab_name)
    if text:
        _show_standings(add_comment(lab, student, text, author=author))
    else:
        _show_standings(clear_comments(lab, student, author=author))


@click.command()
@_about_a_student
@click.option(
    "--until", help="The new deadline, on the course's clock, such as '2027-03-21 23:59'."
)
@_reason_option
@_clear_option
def extend(
    *,
    lab_name: str,
    student: str,
    until: str | None,
    reason: str,
    clear: bool,
    author: str,
    root: Path | None,
) -> None:
    """Move one student's deadline for one lab."""
    from grader.workflows.mark import set_extension

    if (until is None) != clear:
        raise UserError("Give either --until WHEN or --clear.")
    lab = find_course(root).lab(lab_name)
    _show_standings(set_extension(lab, student, until, reason=reason, author=author))


@click.command()
@_about_a_student
@_reason_option
@_clear_option
def excuse(
    lab_name: str, student: str, reason: str, clear: bool, author: str, root: Path | None
) -> None:
    """Excuse a student from a lab: no score, and no zero."""
    from grader.workflows.mark import set_excused

    lab = find_course(root).lab(lab_name)
    _show_standings(set_excused(lab, student, excused=not clear, reason=reason, author=author))


@click.command()
@click.argument("student")
@click.option("--days", type=click.FloatRange(0, 366), required=True, help="0 withdraws it.")
@_reason_option
@_author_option
@course_option
def accommodate(student: str, days: float, reason: str, author: str, root: Path | None) -> None:
    """Move a student's deadline for every lab, past and future."""
    from grader.workflows.mark import set_accommodation

    who = set_accommodation(find_course(root), student, days, reason=reason, author=author)
    say(f"{who} has {plural(days, 'day')} more for every lab.")


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.option("--out", type=ANY_PATH, help="Write a sheet to fill in.")
@click.option("--import", "filled", type=EXISTING, help="Read the marks and comments from a sheet.")
@click.option(
    "--on-conflict",
    type=click.Choice(["keep", "replace"]),
    help="If a mark has changed since the sheet was made.",
)
@_author_option
@course_option
def sheet(
    *,
    lab_name: str,
    out: Path | None,
    filled: Path | None,
    on_conflict: str | None,
    author: str,
    root: Path | None,
) -> None:
    """Write a sheet for marking, or import one."""
    from grader.workflows.sheets import import_marks, marking_sheet

    if out and filled:
        raise UserError("Give either --out or --import.")
    if out and out.exists():
        raise UserError(f"{out} exists, and may hold marks. Choose another name.")
    lab = find_course(root).lab(lab_name)
    if not filled:
        content = marking_sheet(lab)
        if out:
            out.write_bytes(content)
        else:
            sys.stdout.buffer.write(content)
        warn(f"Fill it in, then run: grader sheet {lab_name} --import {out or 'FILE'}")
        return

    result = import_marks(lab, filled, on_conflict=on_conflict, author=author)
    outcome = "Replaced" if on_conflict == "replace" else "Kept the stored mark"
    for conflict in result.conflicts:
        say(f"{outcome}: {conflict}")
    say(f"Imported {plural(result.marks, 'mark')} and {plural(result.comments, 'comment')}.")


@click.command()
@_about_a_student
@click.option("--file", "choice", help="Grade this one of the files that they handed in.")
@click.option(
    "--with", "copy", type=EXISTING, help="Grade this repaired copy. The original is kept."
)
@click.option(
    "--attempt", "number", type=int, help="Count this attempt, as numbered by 'grader history'."
)
@click.option(
    "--student",
    "other",
    help="This unmatched work is that student's. Its own id accepts it as it is.",
)
@click.option("--submitted", help="When it was handed in.")
@click.option(
    "--accept/--reject",
    "accept",
    default=None,
    help="Pass, or fail, the tests on which the two runs disagree.",
)
@_reason_option
def settle(
    *,
    lab_name: str,
    student: str,
    choice: str | None,
    copy: Path | None,
    number: int | None,
    other: str | None,
    submitted: str | None,
    accept: bool | None,
    reason: str,
    author: str,
    root: Path | None,
) -> int:
    """Decide what the grader would not guess, and grade it."""
    from grader.workflows.settle import Settlement, settle_and_grade

    settlement = Settlement(
        attempt=number,
        file=choice,
        repaired_copy=copy,
        submitted=submitted,
        accepts_disputed=accept,
        owner=other,
    )
    if settlement == Settlement():
        raise UserError(
            "Say what is settled: "
            "--file, --with, --attempt, --student, --submitted, --accept or --reject."
        )
    lab = find_course(root).lab(lab_name)
    settled = settle_and_grade(lab, student, settlement, reason=reason, author=author, warn=warn)
    say(standing(settled.scorecard))
    return ExitCode.GRADER_FAILED if settled.errors else ExitCode.OK
