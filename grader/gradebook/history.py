"""All that is on record about one student, for an appeal."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction

from grader.formats.dates import on_wall_clock
from grader.formats.text import plural, points
from grader.model import Decision

from .book import Book
from .store import RunRow


@dataclass(frozen=True)
class Event:
    at: datetime
    kind: str
    text: str


def events(book: Book, who: str) -> list[Event]:
    zone = book.lab.course.zone
    found = [Event(on_wall_clock(at, zone), kind, text) for at, kind, text in _events(book, who)]
    return sorted(found, key=lambda event: event.at)


def _events(book: Book, who: str) -> Iterator[tuple[datetime, str, str]]:
    attempts, originals = (
        book.history(who),
        {attempt.id: attempt for attempt in book.attempts.get(who, [])},
    )
    numbers = {str(attempt.id): number for number, attempt in enumerate(attempts, 1)}
    decisions = book.decisions.get(who, [])
    for number, attempt in enumerate(attempts, 1):
        when = (
            f"handed in {attempt.submitted:%Y-%m-%d %H:%M:%S}"
            if attempt.submitted
            else "with no time"
        )
        files = ", ".join(list(book.store.files(attempt.originals))[:8]) or "no files"
        yield (
            attempt.taken,
            "attempt",
            " ".join([f"Attempt {number}, {when}: {files}.", *originals[attempt.id].notes]),
        )
        repairs = [
            d.value
            for d in decisions
            if (d.kind, d.part, d.basis) == ("settle", "work", str(attempt.id))
        ]
        for work in dict.fromkeys([originals[attempt.id].work, *repairs]):
            for row in book.runs.get(work, []):
                yield (
                    max(datetime.fromisoformat(row.at), attempt.taken),
                    "run",
                    f"Attempt {number}: {_run(book, row)}",
                )
    for decision in decisions:
        yield (
            decision.at or datetime.min,
            decision.kind,
            _signed(_decision(decision, numbers), decision),
        )
    for decision in book.standing.get(who, []):
        text = (
            f"{plural(float(decision.value), 'day')} more for every lab"
            if decision.value
            else "Standing extension withdrawn"
        )
        yield decision.at or datetime.min, "extension", _signed(text, decision)


def _run(book: Book, row: RunRow) -> str:
    run, version = (
        book.store.run(row),
        "the current tests" if row.exam == book.exam else f"earlier tests ({row.exam[:6]})",
    )
    if run.error:
        return f"no result on {version}. {run.error}"
    parts = [part for part in book.scorer(row.exam).parts(run.outcomes) if part.tests]
    return f"{', '.join(f'{part.name} {points(part.score)}' for part in parts)}, on {version} and today's points."


def _decision(decision: Decision, numbers: dict[str, int]) -> str:
    value, part = decision.value, decision.part
    if decision.kind == "settle":
        return {
            "work": "Files settled", "attempt": f"Attempt {numbers.get(value)} chosen", "student": f"Matched to {value}",
            "submitted": f"Time set to {value.replace('T', ' ')}",
        }[part]  # fmt: skip
    if not value:
        return f"'{part}' cleared" if decision.kind == "mark" else "Withdrawn"
    if decision.kind == "mark":
        return f"'{part}' set to {points(Fraction(value))}"
    return {
        "comment": f'"{value}"',
        "extension": f"Until {value.replace('T', ' ')}",
        "excuse": "Excused",
    }[decision.kind]


def _signed(text: str, decision: Decision) -> str:
    return f"{text}, by {decision.author}" + (f": {decision.reason}" if decision.reason else "")
