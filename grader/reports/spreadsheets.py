"""CSV for one lab, and for a whole course.

Only a score is ever a number; no score is a blank, never a 0.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from fractions import Fraction

from grader.formats.tables import Dialect, as_text
from grader.formats.text import inert, listed, plural, points
from grader.model import Report, Scorecard, Student

_PLAIN = Dialect(newline="\n")
_MOST_NAMED = 5
_EXAMPLES_NAMED = 3


def exported_score(card: Scorecard, zero: Collection[str] = ()) -> Fraction | None:
    """`zero` holds the statuses that were asked to count as 0."""
    if card.status in zero:
        return Fraction(0)
    # Marks that stand in for a run are no score until every automatic part has one.
    if any(part.score is None and not part.manual and not part.bonus for part in card.parts):
        return None
    return card.score


def export_warnings(report: Report, zero: Collection[str] = ()) -> list[str]:
    warnings = []
    expected = [card for card in report.scorecards if card.status != "excused"]
    if unscored := [card.student.id for card in expected if exported_score(card, zero) is None]:
        warnings.append(
            f"No score is given for {few(unscored)}: "
            "their work is missing, unfinished or needs a person."
        )
    scored = [card for card in report.scorecards if card.score is not None]
    for part, ids in _unmarked_by_part(scored).items():
        warnings.append(
            f"The manual part '{part}' is unmarked for {few(ids)}, "
            "and adds nothing to their scores."
        )
    if flagged := [card.student.id for card in scored if card.flags]:
        warnings.append(f"There are flags on {few(flagged)}. See: grader report {report.lab}")
    return warnings


def _unmarked_by_part(cards: Sequence[Scorecard]) -> dict[str, list[str]]:
    unmarked: dict[str, list[str]] = {}
    for card in cards:
        for part in card.parts:
            if part.manual and part.score is None:
                unmarked.setdefault(part.name, []).append(card.student.id)
    return unmarked


def few(ids: list[str]) -> str:
    """Names a few students, or counts many."""
    if len(ids) <= _MOST_NAMED:
        return listed(ids)
    examples = ", ".join(ids[:_EXAMPLES_NAMED])
    return f"{plural(len(ids), 'student')} ({examples}, ...)"


def lab_csv(report: Report, zero: Collection[str] = ()) -> bytes:
    cards = report.scorecards
    parts = cards[0].parts if cards else []
    header = ["id", "name", "status"]
    header += [_text(part.name) for part in parts]
    header += ["adjustments", "score", "max_score", "complete", "stale", "submitted"]
    return _PLAIN.write([header, *(_lab_row(card, zero) for card in cards)])


def _lab_row(card: Scorecard, zero: Collection[str]) -> list[str]:
    part_scores = ["" if card.score is None else _number(part.score) for part in card.parts]
    adjusted = sum((adjustment.points for adjustment in card.adjustments), Fraction(0))
    return [
        _text(card.student.id),
        _text(card.student.name),
        card.status,
        *part_scores,
        _number(adjusted or None),
        _number(exported_score(card, zero)),
        points(card.max_score),
        _yes_or_no(card.complete),
        _yes_or_no(card.stale),
        str(card.submitted or ""),
    ]


def course_csv(reports: Sequence[Report], zero: Collection[str] = ()) -> bytes:
    """A lab without a score shows why, and counts in neither the total nor what it is out of."""
    labs = [{card.student.id: card for card in report.scorecards} for report in reports]
    everyone = {who for cards in labs for who in cards}
    rows = [["id", "name", *(_text(report.lab) for report in reports), "total", "out_of"]]
    for who in sorted(everyone, key=str.casefold):
        rows.append(_course_row(who, reports, [cards.get(who) for cards in labs], zero))
    return _PLAIN.write(rows)


def _course_row(
    who: str, reports: Sequence[Report], cards: Sequence[Scorecard | None], zero: Collection[str]
) -> list[str]:
    name = None
    cells: list[str] = []
    total = Fraction(0)
    out_of = Fraction(0)
    for report, found in zip(reports, cards, strict=True):
        # Someone whom a lab doesn't know of has handed in nothing for it.
        card = found or Scorecard(Student(who), "missing", report.max_score)
        name = name or card.student.name
        score = exported_score(card, zero)
        if score is None:
            cells.append("incomplete" if card.status == "graded" else card.status)
        else:
            cells.append(points(score))
            total += score
            out_of += report.max_score
    totals = [points(total), points(out_of)] if out_of else ["", ""]
    return [_text(who), _text(name), *cells, *totals]


def _text(text: str | None) -> str:
    return as_text(inert(text or ""))


def _number(value: Fraction | None) -> str:
    return "" if value is None else points(value)


def _yes_or_no(fact: bool) -> str:
    return "yes" if fact else "no"
