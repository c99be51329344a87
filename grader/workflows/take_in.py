"""Takes a download into the store: each submission, under the student whose work it is."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from grader.course import Lab
from grader.course.lab_files import is_provided, read_tree
from grader.errors import UserError
from grader.formats.text import few
from grader.gradebook.attempts import settled_work
from grader.gradebook.enrolment import Enrolment, Place
from grader.gradebook.platform_records import keep_deadlines
from grader.gradebook.rows import NOTEBOOK_READER, Attempt
from grader.gradebook.store import Store
from grader.intake import ExpectedFiles, Given, Undecided, find_files, open_download
from grader.intake.download import Download
from grader.intake.roster import Roster, read_roster
from grader.model import Submission

_STAGE = "Taking in submissions"
_DRAFT = "On Moodle this is a draft, which was never submitted. It is graded all the same."
# The notes on matching and unpacking. Picking files anew makes all others again, but not these.
_LASTING_NOTE = re.compile(
    r"Matched '|Handed in by the group |Text was typed |Did not follow |Left out .*: larger than "
)


def take_in(
    store: Store,
    lab: Lab,
    path: Path | None,
    roster_path: Path | None,
    sought: ExpectedFiles,
    warn: Callable[[str], None],
    stage: Callable[[str, int, int], None] = lambda doing, done, total: None,
    *,
    git: bool = False,
) -> None:
    """Call it inside a transaction. Without a `path`, only the roster and the lab may be new.

    `sought` has each file that the lab asks for, with the names by which it can be recognised.
    """
    stage(_STAGE, 0, 0)
    roster = read_roster(roster_path) if roster_path else None
    enrolment = Enrolment(store, lab.name, roster.students if roster else None)
    if path is None:
        enrolment.enrol(())
    else:
        with open_download(path, lab.files, enrolment.directory.ids(), git=git) as download:
            if not download.handins:
                raise UserError(
                    f"{path} holds no submissions. "
                    "Give the download, or a folder with one entry a student."
                )
            places = enrolment.enrol(download.students())
            for warning in download.warnings:
                warn(warning)
            _store_all(store, lab, download, places, roster, sought, stage)
    if roster:
        _keep_deadlines(store, lab, roster, warn)
    _look_again(store, lab, sought)


def _store_all(
    store: Store,
    lab: Lab,
    download: Download,
    places: dict[str, Place],
    roster: Roster | None,
    sought: ExpectedFiles,
    stage: Callable[[str, int, int], None],
) -> None:
    worksheet = roster.worksheet if roster and download.platform == "moodle" else {}
    seen: set[str] = set()
    for submission in download.submissions(sought, _given(lab)):
        stage(_STAGE, len(seen), len(places))
        seen.add(submission.student.id)
        for placed in _for_each_row(submission, places[submission.student.id]):
            if row := worksheet.get(placed.student.id):
                flags = (_DRAFT,) if row.is_draft else ()
                placed = replace(placed, submitted=row.submitted, flags=flags)
            store.put_submission(lab.name, placed, lab.files)


def _given(lab: Lab) -> Given:
    files = read_tree(lab.folder) if lab.provided else ()
    return Given(
        starter=dict(read_tree(lab.folder / "starter")),
        provided={name: content for name, content in files if is_provided(lab, name)},
    )


def _keep_deadlines(store: Store, lab: Lab, roster: Roster, warn: Callable[[str], None]) -> None:
    deadlines = {who: row.deadline for who, row in roster.worksheet.items()}
    if extended := keep_deadlines(store, lab, deadlines, "Moodle"):
        warn(f"Moodle gives a later deadline to {few(extended)}, and that one holds.")


def _for_each_row(submission: Submission, place: Place) -> list[Submission]:
    """The submission, under the id of each student whose work it is."""
    if place.note:
        submission = replace(submission, notes=(place.note, *submission.notes))
    if place.group:
        submission = replace(submission, group=place.group)
    students = [replace(submission.student, id=row.id) for row in place.rows]
    return [replace(submission, student=student) for student in students]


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
    decisions = store.decisions(lab.name, who).get(who, [])
    settled = settled_work(attempt, decisions)
    if settled is None:
        return
    files = store.files(settled.work)
    renamed = dict(zip(lab.files, attempt.sought, strict=False))
    chosen = {new: old for new, old in renamed.items() if old in files and new not in files}
    with suppress(Undecided):
        work = store.put_files(find_files(files, sought, chosen).files)
        store.decide(lab.name, replace(settled, work=work))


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
