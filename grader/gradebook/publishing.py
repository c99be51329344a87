"""This module records that a lab's results are published, and says who may see theirs.

A publication covers the attempts that exist when it is made. Otherwise a student could hand in
again and again, and read the hidden tests' outcomes each time. It also covers those that
come within an extension, since that student sees nothing until the extension has ended. Nor does
the rest of their group, whose results are those of the same files.
"""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from grader.formats.dates import on_wall_clock
from grader.model.decisions import WHOLE_CLASS, Publication, Withdrawal, one_in_force

from .decisions import DecisionRecorder
from .lab_grades import LabGrades
from .store import wall_clock

Withheld = Literal["unpublished", "extension", "partners_extension", "handed_in_since"]
"""A reason why a student doesn't see their full result."""


def publication_of(grades: LabGrades) -> Publication | None:
    return one_in_force(grades.decisions_on(WHOLE_CLASS), Publication)


def publish(recorder: DecisionRecorder) -> None:
    """Publish the results of every attempt so far."""
    grades = recorder.grades
    last = max((attempt.id for own in grades.attempts.values() for attempt in own), default=0)
    version = grades.lab_version or ""
    recorder.decide(Publication(student=WHOLE_CLASS, last_attempt=last, lab_version=version))


def unpublish(recorder: DecisionRecorder) -> None:
    if publication_of(recorder.grades):
        recorder.withdraw(WHOLE_CLASS, Publication)


def why_withheld(grades: LabGrades, who: str) -> Withheld | None:
    """Return why the student doesn't see their full result, or None if they do."""
    publication = publication_of(grades)
    if publication is None:
        return "unpublished"
    if _is_running_extension(grades, grades.deadline(who)):
        return "extension"
    if _is_running_extension(grades, grades.group_deadline(who)):
        return "partners_extension"
    if not _covers(publication, grades, who):
        return "handed_in_since"
    return None


def published_at(grades: LabGrades, who: str) -> datetime:
    """Return the local time since which the student has seen their result, given that they do."""
    since = None
    for decision in grades.decisions_on(WHOLE_CLASS):
        if isinstance(decision, Withdrawal) and decision.of_kind == Publication.tag():
            since = None
        elif isinstance(decision, Publication):
            since = (since or decision.at) if _covers(decision, grades, who) else None
    assert since
    published = on_wall_clock(since, grades.lab.course.zone)
    return max(published, _if_extended(grades, grades.group_deadline(who)) or published)


def _if_extended(grades: LabGrades, deadline: datetime | None) -> datetime | None:
    return deadline if deadline != grades.lab.due else None


def _is_running_extension(grades: LabGrades, deadline: datetime | None) -> bool:
    extended_to = _if_extended(grades, deadline)
    return extended_to is not None and extended_to >= wall_clock(grades.lab.course.zone)


def _covers(publication: Publication, grades: LabGrades, who: str) -> bool:
    extended_to = _if_extended(grades, grades.deadline(who))
    later = [
        attempt
        for attempt in grades.history(who)
        if attempt.id > publication.last_attempt and attempt.problem != "missing"
    ]
    return all(extended_to and each.submitted and each.submitted <= extended_to for each in later)
