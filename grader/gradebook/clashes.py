"""Tells when two people have decided the same thing, without the second having seen the first."""

from __future__ import annotations

from collections.abc import Sequence

from grader.errors import UserError
from grader.model.decisions import AnyDecision, AppliedItem, Comment, Mark, Withdrawal

from .history import describe


class Clash(UserError):
    def __init__(self, ours: AnyDecision, theirs: AnyDecision) -> None:
        super().__init__(f"{theirs.author} changed this after you opened it: {describe(theirs)}.")
        self.ours = ours
        self.theirs = theirs


def refuse_clashes(made: Sequence[AnyDecision], unseen: Sequence[AnyDecision]) -> None:
    by_student: dict[str, list[AnyDecision]] = {}
    for decision in reversed(unseen):
        by_student.setdefault(decision.student, []).append(decision)
    for ours in made:
        for theirs in by_student.get(ours.student, ()):
            if _clash(ours, theirs):
                raise Clash(ours, theirs)


def _clash(ours: AnyDecision, theirs: AnyDecision) -> bool:
    # Comments add up. Items do too, so giving several in a row needs no look between.
    adds_up = ours.subject[0] == Comment.tag() or (
        ours.author == theirs.author and AppliedItem.tag() in (ours.subject[0], theirs.subject[0])
    )
    return not adds_up and are_about_one_thing(ours, theirs) and ours.substance != theirs.substance


def are_about_one_thing(one: AnyDecision, other: AnyDecision) -> bool:
    """A part's mark and its items make one score."""
    return one.subject == other.subject or _part_of(one) == _part_of(other) != ""


def _part_of(decision: AnyDecision) -> str:
    if isinstance(decision, Withdrawal):
        return decision.of_topic if decision.of_kind == Mark.tag() else ""
    return decision.part if isinstance(decision, Mark | AppliedItem) else ""
