"""Which row of a platform's export each scorecard belongs in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from grader.model import Report, Scorecard, Student
from grader.model.people import Directory, run_together, words_of


class _Claim(NamedTuple):
    """That a scorecard belongs to a person in the template."""

    person: str
    card: Scorecard
    is_exact: bool


def cards_by_person(report: Report, directory: Directory) -> dict[str, Scorecard]:
    """An exact claim beats a loose one. A person with two equal claims gets neither."""
    claims = [claim for card in report.scorecards for claim in _claims(card, directory)]
    claimed_exactly = {claim.person for claim in claims if claim.is_exact}
    best = [claim for claim in claims if claim.is_exact or claim.person not in claimed_exactly]
    count = Counter(claim.person for claim in best)
    return {claim.person: claim.card for claim in best if count[claim.person] == 1}


def _claims(card: Scorecard, directory: Directory) -> list[_Claim]:
    student = card.student
    if student.doubt:
        return []
    # In a Moodle download, the name may be a group's.
    may_be_group = student.platform == "moodle" and card.source
    if may_be_group and (members := directory.members(student.name or "")):
        return [_Claim(member.id, card, is_exact=True) for member in members]
    found, is_exact = directory.find(student)
    if len(found) != 1:
        return []
    return [_Claim(found[0].id, card, is_exact)]


def possible_groups(cards: Mapping[str, Scorecard], people: Mapping[str, Student]) -> list[str]:
    """The names on Canvas's files that have nothing of their student's, and may be a group's."""
    labels = []
    for who, card in cards.items():
        # Without a roster, that name is all that the student is known by.
        label = card.label or (card.student.name if card.student.platform == "canvas" else "")
        words = words_of(people[who].name)
        if label and not card.group and not any(word in run_together(label) for word in words):
            labels.append(label)
    return labels
