"""From a lab on disk to what a judge needs: its exam, and the answer key."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from grader.course import Lab, load_exam
from grader.errors import LabError
from grader.judge.key import Key, exam_key
from grader.model import Exam

if TYPE_CHECKING:
    from grader.judge.judge import Judge


def read_exam(lab: Lab) -> Exam:
    return load_exam(lab)


def current_key(lab: Lab) -> str | None:
    """The key that a run would have now. None if the lab couldn't be run."""
    try:
        return exam_key(load_exam(lab))
    except LabError:
        return None


def fill_key(judge: Judge, lab: Lab) -> None:
    from grader.judge.prepare import prepare

    prepare(judge, lab.places)
    tested = {test.check for test in judge.key.tests}
    for part in lab.parts:
        if part.checks and tested.isdisjoint(check.id for check in part.checks):
            raise LabError(
                f"{lab.places[part.checks[0].id]}: every test of '{part.name}' is skipped. Give it one that runs."
            )


def make_key(lab: Lab, exam: Exam, secrets: Iterable[str] = ()) -> Key:
    from grader.judge.judge import Judge

    with Judge(exam, Key(), secrets) as judge:
        fill_key(judge, lab)
        return judge.key
