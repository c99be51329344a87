"""Says what publishing a lab shows to whom, for `grader publish` and the desk."""

from __future__ import annotations

from grader.formats.text import plural
from grader.gradebook.lab_grades import LabGrades
from grader.gradebook.publishing import why_withheld
from grader.gradebook.store import wall_clock
from grader.model import StaffMessage
from grader.reports.spreadsheets import is_unfinished

from .site.catalog import is_open

_WITHHELD = {
    "extension": ", whose extended deadline hasn't passed.",
    "partners_extension": ", until the extended deadline of someone in their group has passed.",
    "handed_in_since": ", who handed in after it was published. Publish again to include them.",
}


def who_sees_what(grades: LabGrades) -> list[StaffMessage]:
    """Describe a published lab: how many students see a result, who doesn't, and what to check."""
    lab = grades.lab
    if not is_open(lab):
        text = "Nobody sees this yet: students see a lab only from the date in its 'opens'."
        return [StaffMessage(text)]
    cards = [card for card in grades.report().scorecards if not card.is_in_doubt]
    reasons = {card.student.id: why_withheld(grades, card.student.id) for card in cards}
    shown = [card for card in cards if not reasons[card.student.id]]
    lines = [StaffMessage(f"The results of {plural(len(shown), 'student')} are on the site.")]
    if lab.due and lab.due > wall_clock(lab.course.zone):
        lines.append(StaffMessage(f"The lab isn't due until {lab.due:%Y-%m-%d %H:%M}."))
    for reason, after in _WITHHELD.items():
        if ids := tuple(who for who, its in reasons.items() if its == reason):
            lines.append(StaffMessage("Nothing is shown to ", ids, after))
    waiting = ("pending", "grader_error", "needs_review")
    if ids := tuple(c.student.id for c in shown if is_unfinished(c) or c.status in waiting):
        after = ". They see it as unfinished, and see each change as it is made."
        lines.append(StaffMessage("Grading or marking isn't finished for ", ids, after))
    if ids := tuple(card.student.id for card in shown if card.flags):
        lines.append(StaffMessage("The report asks a person to look at ", ids, "."))
    return lines
