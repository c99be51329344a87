"""The commands by which people decide things: mark, comment, sheet, extend, accommodate, excuse and settle."""

from __future__ import annotations

import getpass
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grader.errors import UserError

from .common import ANY_PATH, EXISTING, course_option, find_course, say, warn

if TYPE_CHECKING:
    from grader.gradebook.book import Book
    from grader.gradebook.decisions import Marker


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


def _about_a_student(function: Callable[..., Any]) -> Callable[..., Any]:
    for decorate in (
        course_option,
        _author_option,
        click.argument("student"),
        click.argument("lab_name", metavar="LAB"),
    ):
        function = decorate(function)
    return function


def standing(book: Book, who: str) -> str:
    from grader.formats.text import points
    from grader.reports.feedback import STATUS_WORDS

    card = book.scorecard(who)
    if card.score is None:
        return f"{who} has no score: {STATUS_WORDS[card.status]}."
    total = f"{who} has {points(card.score)} of {points(card.max_score)}{'' if card.complete else ' so far'}."
    return " ".join([total, *(adjustment.reason for adjustment in card.adjustments)])


def _members(book: Book, student: str) -> list[str]:
    from grader.insight.failures import GROUP_PREFIX, failure_groups

    if student in book.students or not student.startswith(GROUP_PREFIX):
        return [book.find(student).id]
    for group in failure_groups(book.report()):
        if group.id == student:
            return [card.student.id for card in group.members]
    raise UserError(
        f"There is no {student} now; a regrade changes the groups. See: grader groups {book.lab.name}"
    )


@contextmanager
def _desk(
    root: Path | None, lab_name: str, student: str, author: str
) -> Iterator[tuple[Marker, list[str]]]:
    """A desk and the students meant. All that is decided is stored together, or none of it."""
    from grader.gradebook.decisions import Marker
    from grader.workflows.stored import open_book

    with open_book(find_course(root).lab(lab_name), writing=True) as book:
        students = _members(book, student)
        yield Marker(book, author), students
        lines = [standing(book, who) for who in students[:20]]
    say("\n".join([*lines, *[f"and {len(students) - 20} more"] * (len(students) > 20)]))


@click.command(
    context_settings={"ignore_unknown_options": True}
)  # So that -1 is refused as points, not as a flag.
@_about_a_student
@click.argument("part")
@click.argument("points", required=False)
@_reason_option
@_clear_option
def mark(
    lab_name: str,
    student: str,
    part: str,
    points: str | None,
    reason: str,
    clear: bool,
    author: str,
    root: Path | None,
) -> None:
    """Set a manual part, or override an automatic one.

    STUDENT may be a failure group. A member who was marked on their own keeps that mark.
    """
    if (points is None) != clear:
        raise UserError("Give either POINTS or --clear.")
    with _desk(root, lab_name, student, author) as (marker, students):
        if student in marker.book.students or not student.startswith("group:"):
            marker.mark(students[0], part, points, reason)
        elif kept := marker.mark_group(student, students, part, points, reason):
            warn(f"Left as they were marked before: {', '.join(kept)}.")
        if not reason.strip() and not clear:
            raise UserError("Say why, for whoever handles an appeal: --reason TEXT")


@click.command()
@_about_a_student
@click.argument("text", required=False)
@_clear_option
def comment(
    lab_name: str, student: str, text: str | None, clear: bool, author: str, root: Path | None
) -> None:
    """Add a comment to a student's feedback, or a whole group's."""
    if (not text) != clear:
        raise UserError("Give either the comment's TEXT or --clear.")
    with _desk(root, lab_name, student, author) as (marker, students):
        for who in students:
            marker.comment(who, text or None)


@click.command()
@_about_a_student
@click.option(
    "--until", help="The new deadline, on the course's clock, such as '2027-03-21 23:59'."
)
@_reason_option
@_clear_option
def extend(
    lab_name: str,
    student: str,
    until: str | None,
    reason: str,
    clear: bool,
    author: str,
    root: Path | None,
) -> None:
    """Move one student's deadline for one lab."""
    if (until is None) != clear:
        raise UserError("Give either --until WHEN or --clear.")
    with _desk(root, lab_name, student, author) as (marker, students):
        for who in students:
            marker.extend(who, until, reason)


@click.command()
@_about_a_student
@_reason_option
@_clear_option
def excuse(
    lab_name: str, student: str, reason: str, clear: bool, author: str, root: Path | None
) -> None:
    """Excuse a student from a lab: no score, and no zero."""
    with _desk(root, lab_name, student, author) as (marker, students):
        for who in students:
            marker.excuse(who, not clear, reason)


@click.command()
@click.argument("student")
@click.option("--days", type=click.FloatRange(0, 366), required=True, help="0 withdraws it.")
@_reason_option
@_author_option
@course_option
def accommodate(student: str, days: float, reason: str, author: str, root: Path | None) -> None:
    """Move a student's deadline for every lab, past and future."""
    from grader.formats.text import plural
    from grader.gradebook import decisions
    from grader.gradebook.store import open_store

    with open_store(find_course(root).root) as store, store.transaction():
        who = decisions.accommodate(store, student, days, reason, author)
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
    lab_name: str,
    out: Path | None,
    filled: Path | None,
    on_conflict: str | None,
    author: str,
    root: Path | None,
) -> None:
    """Write a sheet for marking, or import one."""
    from grader.formats.text import plural
    from grader.gradebook.decisions import Marker
    from grader.gradebook.sheet import import_sheet, write_sheet
    from grader.workflows.stored import open_book

    if out and (filled or out.exists()):
        raise UserError(
            "Give either --out or --import."
            if filled
            else f"{out} exists, and may hold marks. Choose another name."
        )
    with open_book(find_course(root).lab(lab_name), writing=bool(filled)) as book:
        if not filled:
            (out.write_bytes if out else sys.stdout.buffer.write)(write_sheet(book))
            return warn(f"Fill it in, then run: grader sheet {lab_name} --import {out or 'FILE'}")
        result = import_sheet(Marker(book, author), filled, on_conflict)
    for conflict in result.conflicts:
        say(f"{'Replaced' if on_conflict == 'replace' else 'Kept the stored mark'}: {conflict}")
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
@_reason_option
def settle(
    lab_name: str, student: str, reason: str, author: str, root: Path | None, **what: Any
) -> int:
    """Decide what the grader would not guess, and grade it."""
    from grader.gradebook.decisions import Marker
    from grader.intake import settled_work
    from grader.workflows.grade import grade_class
    from grader.workflows.stored import open_book

    if not any(value is not None for value in what.values()):
        raise UserError("Say what is settled: --file, --with, --attempt, --student or --submitted.")
    lab = find_course(root).lab(lab_name)
    with open_book(lab, writing=True) as book:
        marker, who = Marker(book, author), book.find(student).id
        if what["number"] is not None:
            marker.settle_attempt(who, what["number"], reason)
        if what["choice"] or what["copy"]:
            originals = (
                book.store.files(marker.attempt(who).originals) if book.attempts.get(who) else {}
            )
            note = (
                f"Graded {what['choice']}, as chosen by staff."
                if what["choice"]
                else "Graded a copy repaired by staff."
            )
            marker.settle_work(
                who,
                settled_work(lab.files, originals, what["choice"], what["copy"]),
                f"{note} {reason}".strip(),
            )
        if what["submitted"]:
            marker.settle_time(who, what["submitted"], reason)
        if what["other"]:
            marker.settle_student(who, other := book.find(what["other"]), reason)
            who = other.id
    errors = grade_class(lab, only=who, warn=warn).errors
    with open_book(lab) as book:
        say(standing(book, who))
    return 3 if errors else 0
