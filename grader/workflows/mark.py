"""Marks, adjustments, comments, extensions and excuses. Runs no code.

A `student` is an id, login, address or name, or for one lab, the id of a failure group. Each
function stores all that it decides or none of it, and raises UserError for what it refuses.
Those for one lab give the scorecards of the students meant, as they then stand.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from grader.course import Course, Lab
from grader.errors import UserError
from grader.gradebook.book import Book
from grader.gradebook.decisions import Marker, accommodate
from grader.gradebook.store import open_store
from grader.insight.failures import GROUP_PREFIX, failure_groups
from grader.model import Scorecard

from .stored import open_book

_MOST_DAYS = 366


@dataclass(frozen=True)
class Marked:
    scorecards: list[Scorecard]
    kept: list[str]
    """The members of a group who keep the mark that they were given on their own."""


def set_mark(
    lab: Lab, student: str, part: str, points: str | None, *, reason: str = "", author: str
) -> Marked:
    """`points` is as a person typed it, and needs a reason. None withdraws the mark."""
    with open_book(lab, writing=True) as book:
        marker = Marker(book, author)
        members = _members(book, student)
        kept = []
        if _is_group(book, student):
            kept = marker.mark_group(student, members, part, points, reason)
        else:
            marker.mark(members[0], part, points, reason)
        # Asked last, so that a wrong name or number is heard of first. It undoes the marks.
        if points is not None and not reason.strip():
            raise UserError("Say why, for whoever handles an appeal: --reason TEXT")
        return Marked(book.report(members).scorecards, kept)


def add_comment(lab: Lab, student: str, text: str, *, author: str) -> list[Scorecard]:
    return _for_each(lab, student, author, lambda marker, who: marker.comment(who, text))


def clear_comments(lab: Lab, student: str, *, author: str) -> list[Scorecard]:
    return _for_each(lab, student, author, lambda marker, who: marker.comment(who, None))


def adjust_total(
    lab: Lab, student: str, points: str | None, *, reason: str = "", author: str
) -> list[Scorecard]:
    """`points` is as a person typed it. None withdraws the adjustment with this reason, or all."""

    def decide(marker: Marker, who: str) -> None:
        if points is None:
            marker.clear_adjustments(who, reason)
        else:
            marker.adjust(who, points, reason)

    return _for_each(lab, student, author, decide)


def set_extension(
    lab: Lab, student: str, until: str | None, *, reason: str = "", author: str
) -> list[Scorecard]:
    """`until` is a time on the course's clock, as a person typed it. None withdraws it."""
    return _for_each(lab, student, author, lambda marker, who: marker.extend(who, until, reason))


def set_excused(
    lab: Lab, student: str, *, excused: bool, reason: str = "", author: str
) -> list[Scorecard]:
    return _for_each(lab, student, author, lambda marker, who: marker.excuse(who, excused, reason))


def set_accommodation(
    course: Course, student: str, days: float, *, reason: str = "", author: str
) -> str:
    """Move a student's deadline for every lab. 0 days withdraws that. Gives their id."""
    if not 0 <= days <= _MOST_DAYS:
        raise UserError(f"{days:g} is impossible: give 0 to {_MOST_DAYS} days.")
    with open_store(course.root) as store, store.transaction():
        return accommodate(store, student, days, reason, author)


def _for_each(
    lab: Lab, student: str, author: str, decide: Callable[[Marker, str], None]
) -> list[Scorecard]:
    with open_book(lab, writing=True) as book:
        marker = Marker(book, author)
        members = _members(book, student)
        for who in members:
            decide(marker, who)
        return book.report(members).scorecards


def _is_group(book: Book, student: str) -> bool:
    return student.startswith(GROUP_PREFIX) and student not in book.students


def _members(book: Book, student: str) -> list[str]:
    if not _is_group(book, student):
        return [book.find(student).id]
    for group in failure_groups(book.report()):
        if group.id == student:
            return [card.student.id for card in group.members]
    raise UserError(
        f"There is no {student} now; a regrade changes the groups. "
        f"See: grader groups {book.lab.name}"
    )
