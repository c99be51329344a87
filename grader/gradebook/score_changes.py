"""Lays people's deductions and bonuses over a total."""

from __future__ import annotations

from collections.abc import Iterable

from grader.formats.text import points
from grader.model import Adjustment, Scorecard
from grader.model.decisions import ScoreChange


def apply_changes(card: Scorecard, changes: Iterable[ScoreChange]) -> None:
    """A score stops at 0. Bonuses go first, so that the order of the decisions doesn't matter."""
    for change in sorted(changes, key=lambda change: change.points < 0):
        if card.score is not None:
            applied = max(change.points, -card.score)
            card.adjustments.append(Adjustment("staff", applied, change.reason))
            card.score += applied
        elif card.status == "missing":
            card.flags.append(
                f"The adjustment of {points(change.points)} doesn't count, since there is no "
                "score to adjust. Mark the parts, or clear the adjustment."
            )
