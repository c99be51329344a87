"""Hands a class's submissions to workers, and their outcomes to the gradebook."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.cluster import connect
from grader.course import Lab
from grader.errors import UserError
from grader.examples import examples
from grader.exams import keep_draws, make_key, read_exam, secrets_of, sought_files
from grader.gradebook.book import Book, in_force
from grader.gradebook.changes import Move, moves
from grader.gradebook.enrolment import Enrolment
from grader.gradebook.store import Store, open_store, work_digest
from grader.intake import Sought, Undecided, find_files, open_download, read_roster
from grader.judge.key import Key, exam_key
from grader.model import Mistake, Plan, Report, Run, decode, encode
from grader.sandbox.launch import confinement_gaps
from grader.workers import Job, available_cores, judge_all, judge_each


@dataclass
class Graded:
    report: Report
    ran: int = 0
    errors: int = 0
    """How many of those runs failed through the grader's or the lab's fault."""
    moves: list[Move] = field(default_factory=list)


def grade_class(
    lab: Lab,
    path: Path | None = None,
    *,
    roster: Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    dry_run: bool = False,
    only: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    warn: Callable[[str], None] = lambda message: None,
) -> Graded:
    """Take in what is at `path`, if anything, and run all that has no result for the lab as it now stands.

    With `only`, run that student's work alone.
    """
    if lab.kit:
        raise UserError(f"{lab.course.root} is a student kit, which can't grade. Use 'grader check' here.")
    exam = read_exam(lab)
    name, root, jobs = exam_key(exam), lab.course.root, jobs or available_cores()
    secrets = (*secrets_of(lab), *([str(path.resolve())] if path else []))
    with open_store(root) as store:
        stored, last = store.answers(name), store.last_exam(lab.name)
        known_mistakes = store.plan(name).mistakes if stored else ()
    if path is None and last is None and not (roster or lab.course.roster):
        make_key(lab, exam)
        raise UserError(f"Nothing is stored for {lab.name} yet. Give the submissions: grader grade {lab.name} PATH")
    key: Key = decode(stored, Key) if stored else make_key(lab, exam, secrets)
    job = Job(exam, key, secrets)
    plan = Plan(lab.parts, tuple(key.tests), _known_mistakes(job, known_mistakes, jobs))
    with (
        connect(cluster) if cluster else nullcontext() as connection,
        open_store(root, create=True, rehearsal=dry_run) as store,
    ):
        before = Book(store, lab, last)
        with store.transaction():
            take_in(store, lab, path, roster or lab.course.roster, sought_files(exam, key), warn)
            store.put_exam(lab.name, name, plan, encode(key))
        if not dry_run:
            keep_draws(lab, exam)
        works, failures = Book(store, lab, name).ungraded([only] if only else None), list[bool]()

        def deliver(runs: list[tuple[str, Run]]) -> None:
            store.put_runs(lab.name, name, runs)
            failures.extend(bool(run.error) for _, run in runs)
            progress(len(failures), len(works))

        if works and connection:
            progress(0, len(works))
            connection.judge_all(job, works, store.files, deliver, warn)
        elif works:
            if gaps := confinement_gaps():
                warn(f"Student code is not fully confined on this machine: it can {gaps}. See: grader doctor")
            progress(0, len(works))
            judge_all(job, works, store.files, deliver, jobs)
        after = Book(store, lab, name)
        report = after.report()
        return Graded(report, len(works), sum(failures), list(moves(before, after, report)))


def take_in(
    store: Store, lab: Lab, path: Path | None, roster_path: Path | None, sought: Sought, warn: Callable[[str], None]
) -> None:
    roster = read_roster(roster_path) if roster_path else None
    enrolment = Enrolment(store, lab.name, roster.students if roster else None)
    with open_download(path, lab.files, enrolment.directory.ids()) if path else nullcontext() as download:
        rows = enrolment.enrol(download.students() if download else ())
        if download:
            if not download.handins:
                raise UserError(
                    f"{path} holds no submissions. Give the download, or a folder with one entry a student."
                )
            for warning in download.warnings:
                warn(warning)
            for submission in download.submissions(sought):
                places = rows[submission.student.id]
                group = submission.group or (submission.student.name or "" if len(places) > 1 else "")
                for who, note in places:
                    when = submission.submitted
                    if roster and download.platform == "moodle":
                        when = roster.submitted.get(who)
                    notes = (*filter(None, [note]), *submission.notes)
                    placed = replace(submission, student=replace(submission.student, id=who), notes=notes)
                    store.put_submission(lab.name, replace(placed, submitted=when, group=group), lab.files)
    _look_again(store, lab, sought)


def _look_again(store: Store, lab: Lab, sought: Sought) -> None:
    """If the lab now asks for other files, pick them anew: from what was handed in, and from what staff settled on."""
    for who, attempts in store.attempts(lab.name).items():
        for attempt in attempts:
            if attempt.sought in (lab.files, ()):
                continue
            decisions = [d for d in store.decisions(lab.name, who).get(who, []) if d.basis == str(attempt.id)]
            if settled := in_force(decisions, "settle").get("work"):
                files = store.files(settled.value)
                renamed = dict(zip(lab.files, attempt.sought, strict=False))
                chosen = {new: old for new, old in renamed.items() if old in files and new not in files}
                with suppress(Undecided):
                    store.decide(
                        lab.name, replace(settled, value=store.put_files(find_files(files, sought, chosen).files))
                    )
            if originals := store.files(attempt.originals):
                try:
                    found = find_files(originals, sought)
                    work = store.put_files(found.files)
                    attempt = replace(attempt, work=work, notes=tuple(found.notes), problem=None)
                except Undecided as reason:
                    attempt = replace(attempt, notes=(str(reason),), problem="needs_review")
            store.update_attempt(replace(attempt, sought=lab.files))


def _known_mistakes(job: Job, earlier: tuple[Mistake, ...], jobs: int) -> tuple[Mistake, ...]:
    """Only a mistake whose code is new is run. A reworded hint needs no run."""
    known = {work_digest(example.files): example for example in examples(job.exam, "mistakes") if example.hint}
    signatures = {mistake.work: mistake.signatures for mistake in earlier}
    for work, run in judge_each(job, {w: e.files for w, e in known.items() if w not in signatures}, jobs).items():
        if not run.error:
            signatures[work] = known[work].as_mistake(run).signatures
    return tuple(Mistake(e.name, e.hint, signatures[work], work) for work, e in known.items() if work in signatures)
