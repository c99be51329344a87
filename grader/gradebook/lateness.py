"""Deadlines and penalties.

Every time here is on the course's wall clock, so a change of clocks costs nobody a day.
"""

from __future__ import annotations

from datetime import datetime, timedelta
from fractions import Fraction

from grader.formats.text import plural, points
from grader.model import Adjustment, Lateness, Scorecard

_DAY = timedelta(days=1)


def has_penalty(policy: Lateness) -> bool:
    return bool(policy.percent_per_day) or policy.max_days is not None


def days_late(submitted: datetime | None, deadline: datetime | None, policy: Lateness) -> int:
    """Each started day counts, from the deadline itself once the grace is used up."""
    if submitted is None or deadline is None:
        return 0
    # Everyone takes 23:59 to mean the end of the day.
    if (deadline.hour, deadline.minute) == (23, 59):
        deadline = deadline.replace(second=59)
    delay = submitted.replace(microsecond=0) - deadline
    if delay <= timedelta(minutes=policy.grace_minutes):
        return 0
    whole_days, rest = divmod(delay, _DAY)
    return whole_days + 1 if rest else whole_days


def charge(card: Scorecard, days: int, policy: Lateness) -> None:
    """Take the penalty off the card's score, down to 0."""
    if not days or card.score is None:
        return
    if policy.max_days is not None and days > policy.max_days:
        penalty = card.score
        why = f"which is past the limit of {plural(policy.max_days, 'day')}"
    else:
        penalty = min(card.score, card.max_score * days * policy.percent_per_day / 100)
        why = f"at {points(policy.percent_per_day)}% of {points(card.max_score)} points a day"
    late = f"{plural(days, 'day')} late"
    if penalty:
        card.adjustments.append(Adjustment("late", Fraction(-penalty), f"{late}, {why}."))
        card.score -= penalty
    else:
        card.notes.append(f"Handed in {late}, at no cost.")
