"""`--format json`. Keys may be added; none is ever removed or changed."""

from __future__ import annotations

import json
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from grader.formats.text import rounded
from grader.model import PartResult, Report, Scorecard, TestResult

from .feedback import hint_for, message

SCHEMA = 1


def render_json(report: Report, **extra: Any) -> Iterator[str]:
    """In pieces, with a student to a line, so that a large class is never held as text."""
    head = {
        "schema": SCHEMA,
        "lab": report.lab,
        "title": report.title,
        "max_score": rounded(report.max_score),
        **extra,
    }
    yield json.dumps(head)[:-1] + ', "students": ['
    for position, card in enumerate(report.scorecards):
        yield ("," if position else "") + "\n" + json.dumps(student_json(card))
    yield "\n]}\n"


def number(value: Fraction | None) -> int | float | None:
    return None if value is None else rounded(value)


def student_json(card: Scorecard) -> dict[str, Any]:
    return {
        "id": card.student.id,
        "platform_id": card.student.platform_id,
        "name": card.student.name,
        "status": card.status,
        "score": number(card.score),
        "complete": card.complete,
        "stale": card.stale,
        "adjustments": [
            {"kind": a.kind, "points": rounded(a.points), "reason": a.reason}
            for a in card.adjustments
        ],
        "notes": [*card.notes, *card.flags],
        "flags": card.flags,
        "comments": card.comments,
        "submitted": card.submitted.isoformat(" ") if card.submitted else None,
        "group": card.group or None,
        "protections": card.protections,
        "parts": [_part(part) for part in card.parts],
    }


def _part(part: PartResult) -> dict[str, Any]:
    hint, mark = hint_for(part), part.mark
    return {
        "name": part.name,
        "score": number(part.score),
        "max_score": rounded(part.max_score),
        "bonus": part.bonus,
        "manual": part.manual,
        "hint": hint or None,
        "mistake": (part.mistake.name or None) if part.mistake else None,
        "notes": part.notes,
        "mark": mark
        and {"reason": mark.reason, "author": mark.author, "at": mark.at and mark.at.isoformat()},
        "tests": [_test(result, hint, matched=bool(part.mistake)) for result in part.tests],
    }


def _test(result: TestResult, hint: str, *, matched: bool) -> dict[str, Any]:
    test, outcome = result.test, result.outcome
    text = message(result, hint)
    if outcome.stood_in:
        text = f"Tried again with the staff's {', '.join(outcome.stood_in)}.\n{text}".strip()
    return {
        "id": test.id,
        "name": test.name,
        "outcome": outcome.word,
        "credit": 1 if outcome.word == "passed" else rounded(outcome.credit),
        "hidden": test.hidden,
        "message": f"{text}\nHint: {hint}" if matched and outcome.failure else text,
    }
