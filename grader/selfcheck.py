"""A student's check of their own work: the public tests, with nothing stored."""

from __future__ import annotations

from pathlib import Path

from grader.course import Lab
from grader.errors import UserError
from grader.exams import fill_key, read_exam
from grader.gradebook.scoring import Scorer, total_up
from grader.intake import read_one
from grader.judge.judge import Judge
from grader.judge.key import Key
from grader.model import Plan, Scorecard, Student


def check_work(lab: Lab, path: Path) -> tuple[Scorecard, bool]:
    """The scorecard, and whether there is something to fix."""
    submission = read_one(path, lab, Student("you"))
    if submission.problem:
        raise UserError(" ".join(submission.notes))
    with Judge(read_exam(lab), Key(), [str(lab.course.root.resolve())]) as judge:
        fill_key(judge, lab)
        run = judge.grade(submission.files, {test.id for test in judge.key.tests if not test.hidden})
    card = Scorecard(submission.student, "graded", lab.max_score, notes=[*submission.notes, *run.notes])
    card.parts = Scorer(lab, Plan(lab.parts, tuple(judge.key.tests))).parts(run.outcomes)
    total_up(card, lab, at_home=True)
    return card, not run.compiles or any(part.tests and not part.passed and not part.bonus for part in card.parts)
