"""Who moved between two states of a gradebook, and through which tests."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from grader.model import Report, Scorecard

from .book import Book


@dataclass(frozen=True)
class Move:
    student: str
    before: Fraction | None
    after: Fraction | None
    through: list[str]


def moves(before: Book, after: Book, report: Report) -> Iterator[Move]:
    """A first result is no move."""
    for card in report.scorecards:
        who = card.student.id
        if who not in before.students or not before.attempts.get(who):
            continue
        if (
            _evidence(before, who) != _evidence(after, who)
            or before.students[who] != after.students[who]
        ):
            old = before.scorecard(who)
            if old.score != card.score and old.status != "pending":
                yield Move(who, old.score, card.score, _through(old, card))


def _evidence(book: Book, who: str) -> list[object]:
    return [(attempt, book.best_run(attempt.work)) for attempt in book.contenders(who)]


def _through(old: Scorecard, new: Scorecard) -> list[str]:
    reasons = ["a new submission"] * (old.work != new.work)
    for was, now in zip(old.parts, new.parts, strict=True):
        if was.score == now.score:
            continue
        then = {result.test.name: result.outcome for result in was.tests}
        for result in now.tests:
            earlier, verb = (
                then.pop(result.test.name, None),
                "passes" if result.outcome.word == "passed" else "fails",
            )
            if earlier is None and was.tests:
                reasons.append(f"{result.test.name} is new, and {verb}")
            elif earlier and earlier.credit != result.outcome.credit:
                reasons.append(f"{result.test.name} now {verb}")
        reasons += [f"{name} is gone" for name in then if now.tests]
    return reasons
