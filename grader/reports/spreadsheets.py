"""CSV for one lab, and for a whole course. Only a score is ever a number; no score is a blank, never a 0."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from fractions import Fraction

from grader.formats.tables import Dialect, as_text
from grader.formats.text import inert, listed, plural, points
from grader.model import Report, Scorecard

_PLAIN = Dialect(newline="\n")


def exported_score(card: Scorecard, zero: Collection[str] = ()) -> Fraction | None:
    """`zero` holds the statuses that were asked to count as 0. A half-marked stand-in for a run is no score yet."""
    if card.status in zero:
        return Fraction(0)
    return (
        None
        if any(part.score is None and not part.manual and not part.bonus for part in card.parts)
        else card.score
    )


def export_warnings(report: Report, zero: Collection[str] = ()) -> list[str]:
    cards, warnings = report.scorecards, []
    if ids := [
        c.student.id for c in cards if c.status != "excused" and exported_score(c, zero) is None
    ]:
        warnings.append(
            f"No score is given for {few(ids)}: their work is missing, unfinished or needs a person."
        )
    unmarked = [
        (c.student.id, p.name)
        for c in cards
        if c.score is not None
        for p in c.parts
        if p.manual and p.score is None
    ]
    for part in dict.fromkeys(name for _, name in unmarked):
        ids = [who for who, name in unmarked if name == part]
        warnings.append(
            f"The manual part '{part}' is unmarked for {few(ids)}, and adds nothing to their scores."
        )
    if ids := [card.student.id for card in cards if card.flags and card.score is not None]:
        warnings.append(f"There are flags on {few(ids)}. See: grader report {report.lab}")
    return warnings


def few(ids: list[str]) -> str:
    return (
        listed(ids)
        if len(ids) < 6
        else f"{plural(len(ids), 'student')} ({', '.join(ids[:3])}, ...)"
    )


def _text(text: str | None) -> str:
    return as_text(inert(text or ""))


def _number(value: Fraction | None) -> str:
    return "" if value is None else points(value)


def lab_csv(report: Report, zero: Collection[str] = ()) -> bytes:
    parts = [_text(part.name) for card in report.scorecards[:1] for part in card.parts]
    rows = [
        [
            "id",
            "name",
            "status",
            *parts,
            "adjustments",
            "score",
            "max_score",
            "complete",
            "stale",
            "submitted",
        ]
    ]
    for card in report.scorecards:
        adjusted = sum((adjustment.points for adjustment in card.adjustments), Fraction(0))
        rows.append([
            _text(card.student.id), _text(card.student.name), card.status,
            *(_number(part.score if card.score is not None else None) for part in card.parts),
            _number(adjusted or None), _number(exported_score(card, zero)), points(card.max_score),
            "yes" if card.complete else "no", "yes" if card.stale else "no", str(card.submitted or ""),
        ])  # fmt: skip
    return _PLAIN.write(rows)


def course_csv(reports: Sequence[Report], zero: Collection[str] = ()) -> bytes:
    """A lab without a score shows why, and is left out of both the student's total and what it is out of."""
    cards = [{card.student.id: card for card in report.scorecards} for report in reports]
    rows = [["id", "name", *(_text(report.lab) for report in reports), "total", "out_of"]]
    for who in sorted({who for by_id in cards for who in by_id}, key=str.casefold):
        cells, total, most, name = [], Fraction(0), Fraction(0), None
        for report, by_id in zip(reports, cards, strict=True):
            card = by_id.get(who)
            score = (
                exported_score(card, zero) if card else Fraction(0) if "missing" in zero else None
            )
            name = name or (card.student.name if card else None)
            status = (
                "missing"
                if card is None
                else "incomplete"
                if card.status == "graded"
                else card.status
            )
            cells.append(status if score is None else points(score))
            if score is not None:
                total, most = total + score, most + report.max_score
        rows.append(
            [
                _text(who),
                _text(name),
                *cells,
                _number(total if most else None),
                _number(most or None),
            ]
        )
    return _PLAIN.write(rows)
