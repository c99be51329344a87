"""Hands a class's submissions to workers, and their outcomes to the gradebook."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from grader.course import Lab
from grader.errors import UserError
from grader.execution.cluster import connect
from grader.execution.pool import Job, available_cores, judge_all, judge_each
from grader.gradebook.book import Book, in_force
from grader.gradebook.changes import Move, moves
from grader.gradebook.enrolment import Enrolment
from grader.gradebook.recovery import note_if_gone
from grader.gradebook.rows import NOTEBOOK_READER, Attempt
from grader.gradebook.store import Store, open_store, store_path, work_digest
from grader.intake import ExpectedFiles, Undecided, find_files, open_download, read_roster
from grader.judge.answer_key import AnswerKey, bundle_digest
from grader.model import Mistake, Plan, Report, Run, from_json, to_json
from grader.model.shortcuts import is_on
from grader.sandbox.host.launcher import confinement_gaps

from .prepare import expected_files, keep_draws, make_key, read_bundle, secrets_of
from .variants import examples

Stage = Callable[[str, int, int], None]
# The notes on matching and unpacking. Picking files anew makes all others again, but not these.
_LASTING_NOTE = re.compile(
    r"Matched '|Handed in by the group |Text was typed |Did not follow |Left out .*: larger than "
)


def _unheard(doing: str, done: int, total: int) -> None:
    pass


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
    stage: Stage = _unheard,
) -> Graded:
    """Take in what is at `path`, if anything, and run all that has no result for the lab as it now stands.

    With `only`, run that student's work alone.
    `progress` is told how many submissions have been run, and of how many.
    `stage` is told of every stage: its name, the steps done, and their total (0 if unknown).
    """
    if lab.kit:
        raise UserError(
            f"{lab.course.root} is a student kit, which can't grade. Use 'grader check' here."
        )
    bundle = read_bundle(lab)
    name, root, jobs = bundle_digest(bundle), lab.course.root, jobs or available_cores()
    secrets = (*secrets_of(lab), *([str(path.resolve())] if path else []))
    reusing = is_on("stored-results")
    stage("Checking the gradebook", 0, 0)
    with open_store(root) as store:
        stored = store.answers(name) if reusing else None
        last = store.last_exam(lab.name)
        known_mistakes = store.plan(name).mistakes if stored else ()
        if not dry_run and not only:  # A copy for each settlement would soon push out the rest.
            _keep_copy(store, warn)
    if note := note_if_gone(store_path(root)):
        warn(note)
    stage("Running the reference", 0, 0)
    if path is None and last is None and not (roster or lab.course.roster):
        make_key(lab, bundle)
        raise UserError(
            f"Nothing is stored for {lab.name} yet. Give the submissions: grader grade {lab.name} PATH"
        )
    key: AnswerKey = from_json(stored, AnswerKey) if stored else make_key(lab, bundle, secrets)
    job = Job(bundle, key, secrets)
    plan = Plan(lab.parts, tuple(key.tests), _known_mistakes(job, known_mistakes, jobs, stage))
    stage("Connecting to the cluster" if cluster else "Opening the gradebook", 0, 0)
    with (
        connect(cluster) if cluster else nullcontext() as connection,
        open_store(root, create=True, rehearsal=dry_run) as store,
    ):
        before = Book(store, lab, last)
        with store.transaction():
            store.seal_old_records()
            sought = expected_files(bundle, key)
            take_in(store, lab, path, roster or lab.course.roster, sought, warn, stage)
            store.put_exam(lab.name, name, plan, to_json(key))
        if not dry_run:
            keep_draws(lab, bundle)
        book = Book(store, lab, name)
        students = [only] if only else None
        works = book.ungraded(students) if reusing else book.works(students)
        failures: list[bool] = []

        def tell() -> None:
            progress(len(failures), len(works))
            stage("Grading", len(failures), len(works))

        def deliver(runs: list[tuple[str, Run]]) -> None:
            store.put_runs(lab.name, name, runs)
            failures.extend(bool(run.error) for _, run in runs)
            tell()

        if works and connection:
            tell()
            connection.judge_all(job, works, store.files, deliver, warn)
        elif works:
            if gaps := confinement_gaps():
                warn(
                    f"Student code is not fully confined on this machine: it can {gaps}. See: grader doctor"
                )
            tell()
            judge_all(job, works, store.files, deliver, jobs)
        stage("Adding up the scores", 0, 0)
        after = Book(store, lab, name)
        report = after.report()
        return Graded(report, len(works), sum(failures), list(moves(before, after, report)))


def _keep_copy(store: Store, warn: Callable[[str], None]) -> None:
    """Without room for a copy, there may still be room to grade."""
    try:
        store.keep_copy()
    except (OSError, sqlite3.OperationalError) as error:
        warn(f"No copy of the gradebook could be kept before this run ({error}).")


def take_in(
    store: Store,
    lab: Lab,
    path: Path | None,
    roster_path: Path | None,
    sought: ExpectedFiles,
    warn: Callable[[str], None],
    stage: Stage = _unheard,
) -> None:
    stage("Taking in submissions", 0, 0)
    roster = read_roster(roster_path) if roster_path else None
    enrolment = Enrolment(store, lab.name, roster.students if roster else None)
    with (
        open_download(path, lab.files, enrolment.directory.ids())
        if path
        else nullcontext() as download
    ):
        rows = enrolment.enrol(download.students() if download else ())
        if download:
            if not download.handins:
                raise UserError(
                    f"{path} holds no submissions. Give the download, or a folder with one entry a student."
                )
            for warning in download.warnings:
                warn(warning)
            total = sum(len(handin.students) for handin in download.handins)
            for done, submission in enumerate(download.submissions(sought)):
                stage("Taking in submissions", done, total)
                places = rows[submission.student.id]
                group = submission.group or (
                    submission.student.name or "" if len(places) > 1 else ""
                )
                for who, note in places:
                    when = submission.submitted
                    if roster and download.platform == "moodle":
                        when = roster.submitted.get(who)
                    notes = (*filter(None, [note]), *submission.notes)
                    placed = replace(
                        submission, student=replace(submission.student, id=who), notes=notes
                    )
                    store.put_submission(
                        lab.name, replace(placed, submitted=when, group=group), lab.files
                    )
    _look_again(store, lab, sought)


def _look_again(store: Store, lab: Lab, sought: ExpectedFiles) -> None:
    """Pick files anew, if the lab now asks for others or notebooks are now read in another way."""
    for who, attempts in store.attempts(lab.name).items():
        for attempt in attempts:
            is_current = attempt.sought == lab.files and attempt.reader >= NOTEBOOK_READER
            if is_current or not attempt.sought:
                continue
            if attempt.sought != lab.files:
                _rename_settled(store, lab, who, attempt, sought)
            if attempt.sought != lab.files or _holds_notebook(store, attempt):
                attempt = _picked_anew(store, attempt, sought)
            attempt = replace(attempt, sought=lab.files, reader=NOTEBOOK_READER)
            store.update_attempt(lab.name, attempt)


def _holds_notebook(store: Store, attempt: Attempt) -> bool:
    by_name = any(name.lower().endswith(".ipynb") for name in store.manifest(attempt.originals))
    return by_name or any(note.startswith("Read the code cells of ") for note in attempt.notes)


def _rename_settled(
    store: Store, lab: Lab, who: str, attempt: Attempt, sought: ExpectedFiles
) -> None:
    """What staff settled on still counts, under the lab's new file names."""
    theirs = store.decisions(lab.name, who).get(who, [])
    decisions = [decision for decision in theirs if decision.basis == str(attempt.id)]
    if settled := in_force(decisions, "settle").get("work"):
        files = store.files(settled.value)
        renamed = dict(zip(lab.files, attempt.sought, strict=False))
        chosen = {new: old for new, old in renamed.items() if old in files and new not in files}
        with suppress(Undecided):
            work = store.put_files(find_files(files, sought, chosen).files)
            store.decide(lab.name, replace(settled, value=work))


def _picked_anew(store: Store, attempt: Attempt, sought: ExpectedFiles) -> Attempt:
    originals = store.files(attempt.originals)
    if not originals:
        return attempt
    chosen = {}
    if len(originals) == 1 and attempt.sought == tuple(sought):
        # A lone file was taken whatever it is called and defines, and so it is again.
        (lone,) = originals
        picked = [name for name in sought if name in store.manifest(attempt.work)]
        chosen = dict.fromkeys(picked[:1], lone)
    kept = [note for note in attempt.notes if _LASTING_NOTE.match(note)]
    try:
        found = find_files(originals, sought, chosen)
    except Undecided as reason:
        return replace(attempt, notes=(*kept, str(reason)), problem="needs_review")
    notes = (*kept, *found.notes)
    return replace(attempt, work=store.put_files(found.files), notes=notes, problem=None)


def _known_mistakes(
    job: Job,
    earlier: tuple[Mistake, ...],
    jobs: int,
    stage: Stage,
) -> tuple[Mistake, ...]:
    """Only a mistake whose code is new is run. A reworded hint needs no run."""
    known = {
        work_digest(example.files): example
        for example in examples(job.bundle, "mistakes")
        if example.hint
    }
    signatures = {mistake.work: mistake.signatures for mistake in earlier}
    new = {work: example.files for work, example in known.items() if work not in signatures}
    progress = partial(stage, "Running the known mistakes")
    progress(0, len(new))
    for work, run in judge_each(job, new, jobs, progress).items():
        if not run.error:
            signatures[work] = known[work].as_mistake(run).signatures
    return tuple(
        Mistake(e.name, e.hint, signatures[work], work)
        for work, e in known.items()
        if work in signatures
    )
