"""Hands a class's submissions to workers, and their outcomes to the gradebook."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from grader.course import Lab
from grader.examples import examples
from grader.exams import current_key, keep_draws, make_key, read_exam, secrets_of
from grader.gradebook.book import Book
from grader.gradebook.store import open_store, work_digest
from grader.intake import read_download
from grader.judge.key import Key, exam_key
from grader.model import Mistake, Plan, Report, Run, decode, encode
from grader.workers import Job, available_cores, judge_all, judge_each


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
    secrets = (*secrets_of(lab), *([str(path.resolve())] if path else []))
    with open_store(root) as store:
        stored = store.answers(name)
    key: Key = decode(stored, Key) if stored else make_key(lab, exam, secrets)
    job, jobs = Job(exam, key, secrets), jobs or available_cores()
    keep_draws(lab, exam)
    with open_store(root, create=True) as store:
        mistakes = _known_mistakes(job, store.plan(name).mistakes if stored else (), jobs)
        with store.transaction():
            store.put_exam(lab.name, name, Plan(lab.parts, tuple(key.tests), mistakes), encode(key))
            for submission in read_download(path, lab) if path else ():
                store.put_student(lab.name, submission.student)
                store.put_submission(lab.name, submission, lab.files)
        works, finished = Book(store, lab, name).ungraded(), list[bool]()

        def deliver(runs: list[tuple[str, Run]]) -> None:
            store.put_runs(lab.name, name, runs)
            finished.extend(bool(run.error) for _, run in runs)
            progress(len(finished), len(works))

        progress(0, len(works))
        judge_all(job, works, store.files, deliver, jobs)
        return Graded(Book(store, lab, name).report(), len(works), sum(finished))


def _known_mistakes(job: Job, earlier: tuple[Mistake, ...], jobs: int) -> tuple[Mistake, ...]:
    """Only a mistake whose code is new is run. A reworded hint needs no run."""
    known = {work_digest(example.files): example for example in examples(job.exam, "mistakes") if example.hint}
    signatures = {mistake.work: mistake.signatures for mistake in earlier}
    for work, run in judge_each(job, {w: e.files for w, e in known.items() if w not in signatures}, jobs).items():
        if not run.error:
            signatures[work] = known[work].as_mistake(run).signatures
    return tuple(Mistake(e.name, e.hint, signatures[work], work) for work, e in known.items() if work in signatures)


def stored_report(lab: Lab) -> Report:
    with open_store(lab.course.root) as store:
        return Book(store, lab, current_key(lab)).report()
