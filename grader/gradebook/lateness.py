"""Deadlines and penalties. Every time here is on the course's wall clock, so a change of clocks costs nobody a day."""

from __future__ import annotations

from datetime import datetime, timedelta
from fractions import Fraction

from grader.formats.text import plural, points
from grader.model import Adjustment, Lateness, Scorecard

_DAY = timedelta(days=1)


def days_late(submitted: datetime | None, deadline: datetime | None, policy: Lateness) -> int:
    """Each started day counts, from the deadline itself once the grace is used up."""
    if submitted is None or deadline is None:
        return 0
    if (deadline.hour, deadline.minute) == (
        23,
        59,
    ):  # Everyone takes that to mean the end of the day.
        deadline = deadline.replace(second=59)
    delay = submitted.replace(microsecond=0) - deadline
    return -(-delay // _DAY) if delay > timedelta(minutes=policy.grace_minutes) else 0


def charge(card: Scorecard, days: int, policy: Lateness) -> None:
    if not days or card.score is None:
        return
    if policy.max_days is not None and days > policy.max_days:
        penalty, why = card.score, f"which is past the limit of {plural(policy.max_days, 'day')}"
    else:
        penalty = min(card.score, card.max_score * days * policy.percent_per_day / 100)
        why = f"at {points(policy.percent_per_day)}% of {points(card.max_score)} points a day"
    if penalty:
        card.adjustments.append(
            Adjustment("late", Fraction(-penalty), f"{plural(days, 'day')} late, {why}.")
        )
        card.score -= penalty
    else:
        card.notes.append(f"Handed in {plural(days, 'day')} late, at no cost.")
