"""Opens a handin: unpacks it, and finds the work in it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Literal

from grader.model import Submission

from .expected import ExpectedFiles, Undecided, as_named, main_file
from .handins import Handin
from .locate import Found, find_files
from .readers import reader_for
from .unpacking import unpack


def open_handin(
    handin: Handin, sought: ExpectedFiles, chosen: Mapping[str, str] | None = None
) -> Iterator[Submission]:
    """A submission for each of its students.

    `chosen` says which of its files is which of the lab's, where that is known.
    """
    unpacked = unpack(handin.entries)
    if unpacked.refusal:
        found = Found(notes=[unpacked.refusal])
    else:
        found = _find_work(handin, unpacked.files, sought, chosen or {})
    notes = (*handin.notes, *unpacked.notes, *found.notes)

    problem: Literal["missing", "needs_review"] | None
    if found.files:
        problem = None
    elif notes:
        problem = "needs_review"
    else:
        problem = "missing"
        notes = ("Nothing was handed in.",)

    for student in handin.students:
        yield Submission(
            student=student,
            files=found.files,
            originals=unpacked.files,
            notes=notes,
            problem=problem,
            submitted=handin.submitted,
            marked_late=handin.marked_late,
            group=handin.group,
            source=handin.source,
            refused=bool(unpacked.refusal),
            sequence=handin.sequence,
            label=handin.label,
            commit=handin.commit,
            flags=tuple(handin.flags),
        )


def _find_work(
    handin: Handin, originals: dict[str, bytes], sought: ExpectedFiles, chosen: Mapping[str, str]
) -> Found:
    """Where a person must decide, there are no files, and the note says why."""
    if not originals:
        return Found()
    wanted = main_file(sought)
    first = next(iter(originals))
    if handin.is_lone_file and reader_for(wanted).is_source(first):
        chosen = {wanted: first}
    chosen = {lab_file: name for lab_file, name in chosen.items() if name in originals}
    try:
        found = find_files(originals, sought, chosen)
    except Undecided as reason:
        return Found(notes=[str(reason)])
    if handin.is_lone_file:  # It is meant to have another name, so that is no news.
        no_news = f"Read {first} as {as_named(wanted, sought[wanted])}."
        found.notes = [note for note in found.notes if note != no_news]
    return found
