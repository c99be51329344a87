"""One person's work, given by hand: a student's own for a check, or a copy that staff have chosen or repaired."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from pathlib import Path

from grader.errors import UserError, suggestion
from grader.model import Student, Submission

from .archives import ARCHIVE_ENDING, MAX_CODE_BYTES, Entry, clean_name, list_folder
from .download import file_entry, open_handin
from .finding import Sought, Undecided, find_files
from .platforms import Handin

_MOST_FILES = 60


def read_own_work(path: Path, sought: Sought) -> Submission:
    """A file, an archive or a folder. The folder may be a whole desktop, or a whole class, so little is taken."""
    folder, chosen = path if path.is_dir() else path.parent, {}
    if path.is_dir():
        chosen = {name: name for name in sought if (path / name).is_file()}
        entries = (
            _with_what_it_names([file_entry(path / name) for name in chosen], folder, sought)
            if chosen
            else _nearby(path, 3)
        )
    elif ARCHIVE_ENDING.search(path.name):
        entries = [file_entry(path)]
    else:
        chosen = {_wanted(path.name, sought): clean_name(path.name)}
        entries = _with_what_it_names([file_entry(path)], folder, sought)
    submission = next(open_handin(Handin((Student("you"),), entries), sought, chosen))
    if submission.problem == "missing":
        raise UserError(f"There is no {next(iter(sought))} in {folder}. Go to its folder, or give its path.")
    if submission.problem:
        raise UserError(" ".join(submission.notes))
    return submission


def _wanted(name: str, sought: Sought) -> str:
    return name if name in sought else next(wanted for wanted in sought if wanted.endswith(".py"))


def _nearby(folder: Path, depth: int) -> list[Entry]:
    in_course = (folder / "assignments").is_dir() and (folder / "config.yaml").is_file()
    entries = [
        entry
        for entry in list_folder(folder, depth=depth)
        if entry.open and entry.size <= MAX_CODE_BYTES and not ARCHIVE_ENDING.search(entry.name)
        if not (in_course and entry.name.startswith(("assignments/", "reference/", "config.yaml")))
    ]
    entries.sort(key=lambda entry: (not entry.name.lower().endswith((".py", ".ipynb")), entry.name.count("/")))
    return entries if depth < 3 else entries[:_MOST_FILES]


def _with_what_it_names(entries: list[Entry], folder: Path, sought: Sought) -> list[Entry]:
    """Add the lab's other files, and the modules and data files that the code mentions."""
    taken = {entry.name for entry in entries}
    rest = [entry for entry in _nearby(folder, 1) if entry.name not in taken]
    lacking = list(sought)[1:] if len(entries) == 1 else list(sought)
    entries = [*entries, *(entry for entry in rest if entry.name in lacking)]
    for entry in entries:  # It grows as it is read.
        if entry.open and entry.size <= MAX_CODE_BYTES and ".py" in entry.name.lower() and len(entries) < _MOST_FILES:
            with entry.open() as file:
                text = file.read().replace(b"\0", b"").decode(errors="ignore")
            imports = (
                " ".join(line for line in text.splitlines() if "import" in line)
                .replace(",", " ")
                .replace(".", " ")
                .split()
            )
            for other in rest:
                is_imported = other.name.endswith(".py") and other.name[:-3].partition("/")[0] in imports
                if other not in entries and (
                    is_imported or (not other.name.endswith(".py") and posixpath.basename(other.name) in text)
                ):
                    entries.append(other)
    return entries


def settled_work(
    lab_files: tuple[str, ...], originals: Mapping[str, bytes], choice: str | None, copy: Path | None
) -> Mapping[str, bytes]:
    """The files to grade, once a person has chosen one of the originals or supplied a repaired copy."""
    sought = dict.fromkeys(lab_files, frozenset[str]())
    if copy and (copy.is_dir() or ARCHIVE_ENDING.search(copy.name)):
        return read_own_work(copy, sought).files
    if copy:  # Only that file: whatever lies beside it may be other students' work.
        wanted = _wanted(copy.name, sought)
        name = next((n for n in originals if posixpath.basename(n) in (wanted, copy.name)), clean_name(copy.name))
        originals = {**originals, name: copy.read_bytes()}
    else:
        matches = [n for n in originals if n == choice] or [n for n in originals if n.endswith(f"/{choice}")]
        if len(matches) != 1:
            raise UserError(
                f"'{choice}' is not one file of this submission. {suggestion(choice or '', matches or originals)}"
            )
        name, wanted = matches[0], _wanted(posixpath.basename(matches[0]), sought)
    try:
        return find_files(originals, sought, {wanted: name}).files
    except Undecided as reason:
        raise UserError(f"{reason} Supply a repaired copy with --with.") from None
