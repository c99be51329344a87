"""What a scorecard says of the attempt that counts, and of those that don't."""

from __future__ import annotations

import shlex

from grader.formats.text import points
from grader.model import Scorecard

from .rows import Attempt

_COMMIT_DIGITS = 7


def say_which(card: Scorecard, attempt: Attempt, attempts: list[Attempt]) -> None:
    commit = f"commit {attempt.commit[:_COMMIT_DIGITS]}"
    if len(attempts) > 1:
        which = f"attempt {attempts.index(attempt) + 1} of {len(attempts)}"
        if attempt.commit:
            which += f", {commit}"
    elif attempt.commit:
        which = commit
    else:
        return
    when = f", from {attempt.submitted:%Y-%m-%d %H:%M}" if attempt.submitted else ""
    card.notes.insert(0, f"Graded {which}{when}.")


def flag_better_attempt(card: Scorecard, other: Scorecard, number: int, lab: str) -> None:
    """`other` is of an attempt that came earlier, and would lose less to lateness."""
    if card.score is None:
        return
    if other.score is not None and other.score > card.score:
        gives = f"gives {points(other.score)}"
    elif other.status == "pending" and not card.score:
        gives = "has not been run"
    else:
        return
    card.flags.append(
        f"This attempt is late, and replaced attempt {number}, which {gives}. "
        f"Say which counts: {settling(lab, card.student.id, number)}"
    )


def settling(lab: str, who: str, number: int) -> str:
    return shlex.join(["grader", "settle", lab, who, "--attempt", str(number)])
