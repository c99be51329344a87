"""Hands a class's submissions to workers, and their outcomes to the gradebook."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from grader.course import Lab
from grader.exams import current_key, make_key, read_exam
from grader.gradebook.book import Book
from grader.gradebook.store import open_store
from grader.intake import read_download
from grader.judge.key import Key, exam_key
from grader.model import Plan, Report, Run, decode, encode
from grader.workers import Job, available_cores, judge_all


@dataclass
class Graded:
    report: Report
    ran: int
    errors: int


def grade_class(
    lab: Lab,
    path: Path | None = None,
    *,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Graded:
    exam = read_exam(lab)
    name, root = exam_key(exam), lab.course.root
    secrets = tuple(str(folder.resolve()) for folder in (root, path) if folder)
    with open_store(root) as store:
        stored = store.answers(name)
    key: Key = decode(stored, Key) if stored else make_key(lab, exam, secrets)
    with open_store(root, create=True) as store:
        with store.transaction():
            store.put_exam(lab.name, name, Plan(lab.parts, tuple(key.tests)), encode(key))
            for submission in read_download(path, lab) if path else ():
                store.put_student(lab.name, submission.student)
                store.put_submission(lab.name, submission, lab.files)
        works, finished = Book(store, lab, name).ungraded(), list[bool]()

        def deliver(runs: list[tuple[str, Run]]) -> None:
            store.put_runs(lab.name, name, runs)
            finished.extend(bool(run.error) for _, run in runs)
            progress(len(finished), len(works))

        progress(0, len(works))
        judge_all(Job(exam, key, secrets), works, store.files, deliver, jobs or available_cores())
        return Graded(Book(store, lab, name).report(), len(works), sum(finished))


def stored_report(lab: Lab) -> Report:
    with open_store(lab.course.root) as store:
        return Book(store, lab, current_key(lab)).report()
