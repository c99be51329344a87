"""Which way a student's labs are going, and whether they are falling behind."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from statistics import mean

from grader.formats.text import listed
from grader.model.term import LabResult, Trend

_LATELY = 3
_FAILING = Fraction(1, 2)
_NOTICEABLE = Fraction(1, 10)


def trend_of(labs: Sequence[LabResult]) -> Trend | None:
    """The last three labs against those before. With fewer than six, the later half."""
    shares = [share for _, share in _finished(labs)]
    count = min(_LATELY, len(shares) // 2)
    if not count:
        return None
    change = mean(shares[-count:]) - mean(shares[:-count])
    if abs(change) < _NOTICEABLE:
        return "steady"
    return "rising" if change > 0 else "falling"


def why_behind(labs: Sequence[LabResult]) -> str:
    """Empty, unless the last lab, or two of the last three, are missing or under half marks."""
    lately = _finished(labs)[-_LATELY:]
    poor = [lab for lab, share in lately if share < _FAILING]
    if not poor or (len(poor) == 1 and poor[0] is not lately[-1][0]):
        return ""
    missing = [lab.lab.name for lab in poor if lab.card.status == "missing"]
    failing = [lab.lab.name for lab in poor if lab.card.status != "missing"]
    reasons = []
    if missing:
        reasons.append(f"Nothing for {listed(missing)}.")
    if failing:
        reasons.append(f"Under half marks in {listed(failing)}.")
    return " ".join(reasons)


def _finished(labs: Sequence[LabResult]) -> list[tuple[LabResult, Fraction]]:
    """A lab that is partly marked says nothing yet."""
    return [
        (lab, lab.share)
        for lab in labs
        if lab.share is not None and (lab.card.complete or lab.card.status == "missing")
    ]
