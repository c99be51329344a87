"""The files to grade, made from a student's originals: picked, read as code, and renamed."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import Struct, field

from grader.model.lab import code_files

from .expected import ExpectedFiles, Undecided, as_named, main_file
from .names import is_safe_name as is_safe_name
from .neighbours import bring_along
from .notebook.reader import NotPython
from .picking import pick_files
from .readers import reader_for
from .readers.interface import Taken, renaming


class Found(Struct):
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def find_files(
    originals: Mapping[str, bytes], sought: ExpectedFiles, chosen: Mapping[str, str] | None = None
) -> Found:
    """`chosen` says which original is which of the lab's files, where that is known.

    Raises Undecided.
    """
    found = Found()
    picks = pick_files(originals, sought, chosen or {}, found.notes)
    written: dict[str, bytes] = {}
    reader = reader_for(main_file(sought))
    sources = code_files(list(sought))
    for wanted, name in picks.items():
        if wanted in sources:
            try:
                taken = reader.take(wanted, sought[wanted], name, originals)
            except NotPython as problem:
                raise Undecided(f"{name} is {problem}") from None
        else:
            taken = Taken(originals[name], renaming(name, wanted))
        found.files[wanted] = taken.content
        found.notes += taken.notes
        written |= taken.written
    for wanted in sought:
        if wanted in picks:
            continue
        if wanted in written:
            found.files[wanted] = written[wanted]
            found.notes.append(f"Read what %%writefile writes to {wanted}.")
        else:
            found.notes.append(f"{as_named(wanted, sought[wanted])} was not handed in.")
    bring_along(
        found.files, found.notes, originals, picks, written, reader.is_brought_from_anywhere
    )
    return found
