"""One person's work, given by hand: a student's own for a check, or a copy from staff."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from grader.errors import UserError, suggestion
from grader.formats.text import decode_text
from grader.languages import language_of, language_of_file
from grader.languages.interface import Language
from grader.model import Student, Submission
from grader.model.lab import code_files

from .archives import ARCHIVE_ENDING, MAX_CODE_BYTES, MAX_KEPT_BYTES, Entry, clean_name, file_entry
from .disk import Disk, highest_folder
from .handins import Handin
from .locate import find_files
from .names import resembles
from .needs import Needs, is_within
from .neighbours import home_of
from .opening import open_handin
from .picking import ExpectedFiles, Undecided, as_named, main_file, pick_files
from .unpacking import unpack

_MOST_FILES = 60
_MOST_SEEN = 2000
_DEEPEST = 3
_MOST_BYTES = MAX_KEPT_BYTES // 2


def read_own_work(path: Path, sought: ExpectedFiles, *, looks_above: bool = True) -> Submission:
    """A file, an archive or a folder.

    The folder may be a whole desktop, or a whole class, so little is taken.
    With `looks_above`, a module that the code imports may also lie in a folder above.
    """
    folder = path if path.is_dir() else path.parent
    notes: list[str] = []
    chosen: dict[str, str] = {}
    if ARCHIVE_ENDING.search(path.name) and not path.is_dir():
        entries = [file_entry(path)]
    else:
        entries, chosen = _candidates(path, sought)
        with suppress(Undecided):  # The reason is given below.
            picks = pick_files(unpack(entries).files, sought, chosen, notes)
            entries, chosen = _with_what_it_needs(folder, entries, picks, looks_above=looks_above)
    submission = next(open_handin(Handin((Student("you"),), entries), sought, chosen))
    if submission.problem == "missing":
        first = as_named(*next(iter(sought.items())))
        raise UserError(f"There is no {first} in {folder}. Go to its folder, or give its path.")
    if submission.problem:
        raise UserError(" ".join(submission.notes))
    return replace(submission, notes=(*notes, *submission.notes))


def _wanted(name: str, sought: ExpectedFiles) -> str:
    """Which of the lab's files one of this name is taken for."""
    for wanted, tested in sought.items():
        if posixpath.basename(as_named(wanted, tested)) == name:
            return wanted
    return main_file(sought)


def _candidates(path: Path, sought: ExpectedFiles) -> tuple[list[Entry], dict[str, str]]:
    """The files that could be the lab's, and which of them certainly are."""
    if path.is_dir():
        disk = Disk(path)
        named = {wanted: as_named(wanted, tested) for wanted, tested in sought.items()}
        chosen = {wanted: name for wanted, name in named.items() if (path / name).is_file()}
        entries = [file_entry(path / name).renamed(name) for name in chosen.values()]
        if chosen.keys().isdisjoint(code_files(list(sought))):
            return entries + [e for e in _nearby(disk) if e.name not in chosen.values()], chosen
    else:
        disk = Disk(path.parent)
        chosen = {_wanted(path.name, sought): clean_name(path.name)}
        entries = [file_entry(path)]
    for wanted in sought:
        if wanted not in chosen:
            names = [name for name in disk.listing("").files if resembles(name, wanted)]
            entries += [disk.entry(name) for name in names if name not in chosen.values()]
    return entries, chosen


def _nearby(disk: Disk) -> list[Entry]:
    paths = sorted(
        disk.walk(_DEEPEST), key=lambda path: (not language_of_file(path), path.count("/"))
    )
    entries = (disk.entry(path) for path in paths)
    # A notebook is mostly outputs, so its size says nothing about its code.
    small = (e for e in entries if e.size <= MAX_CODE_BYTES or e.name.lower().endswith(".ipynb"))
    return _as_many_as_fit(islice(small, _MOST_FILES))


def _as_many_as_fit(entries: Iterable[Entry]) -> list[Entry]:
    kept = []
    room = _MOST_BYTES
    for entry in entries:
        if entry.size <= room:
            kept.append(entry)
            room -= entry.size
    return kept


def _with_what_it_needs(
    folder: Path, entries: list[Entry], picks: dict[str, str], *, looks_above: bool
) -> tuple[list[Entry], dict[str, str]]:
    """The picked files and what they import or open, named from a folder that holds them all."""
    by_name = {entry.name: entry for entry in entries}
    if not by_name.keys() >= set(picks.values()):
        return entries, picks
    folder = folder.resolve()
    top = highest_folder(folder) if looks_above else folder
    language = language_of(list(picks))
    if language.is_compiled:
        return _with_its_project(folder, top, by_name, picks, language)
    given = _from(top, folder)
    starts = {wanted: posixpath.join(given, name) for wanted, name in picks.items()}
    taken = {starts[wanted]: by_name[name] for wanted, name in picks.items()}
    home = home_of(starts)
    disk = Disk(top, home=home, lab_files=picks, given=taken)
    needs = Needs(disk, home, _from(top, _workplace(folder, top)))
    needs.follow(starts)
    paths = [path for path in dict.fromkeys(needs.placed.values()) if path not in taken]
    taken |= {entry.name: entry for entry in _as_many_as_fit(map(disk.entry, paths))}
    # Such as `project`, for project/tools/text.py that is imported as `tools.text`.
    roots = [path.removesuffix(target).rpartition("/")[0] for target, path in needs.placed.items()]
    root = posixpath.commonpath([given, home, *roots])
    prefix = f"{root}/" if root else ""
    return (
        [entry.renamed(path.removeprefix(prefix)) for path, entry in taken.items()],
        {wanted: path.removeprefix(prefix) for wanted, path in starts.items()},
    )


def _with_its_project(
    folder: Path,
    highest: Path,
    by_name: Mapping[str, Entry],
    picks: Mapping[str, str],
    language: Language,
) -> tuple[list[Entry], dict[str, str]]:
    """The code near it, of which the judge takes what is used, and any file named in quotes."""
    own = Disk(folder, given=by_name)
    texts = [decode_text(own.read(name)) for name in picks.values()]
    main = folder / next(iter(picks.values()))
    top = _project_folder(main, language.levels_up(main, texts[0]), folder, highest)
    given = _from(top, folder)
    starts = {wanted: posixpath.join(given, name) for wanted, name in picks.items()}
    picked = [by_name[name].renamed(starts[wanted]) for wanted, name in picks.items()]

    disk = Disk(top, home=given, lab_files=picks)
    code = "\n".join(texts)
    endings = (*language.endings, *language.header_endings)
    further = disk.walk(_DEEPEST + len(folder.relative_to(top).parts))
    names = [
        name
        for name in dict.fromkeys([*disk.walk(_DEEPEST, given), *islice(further, _MOST_SEEN)])
        if name.lower().endswith(endings) or f'"{posixpath.basename(name)}"' in code
        if name not in starts.values()
    ]
    names.sort(key=lambda name: (not is_within(name, given), name.count("/")))
    return _as_many_as_fit([*picked, *map(disk.entry, names[:_MOST_FILES])]), starts


def _project_folder(main: Path, levels_up: int, folder: Path, highest: Path) -> Path:
    """From `folder` up to `highest`. Headers often lie beside src/, and not in it."""
    top = main.parent
    for _ in range(levels_up):
        top = top.parent
    if top.name == "src":
        top = top.parent
    if top.is_relative_to(folder):
        return folder
    return top if top.is_relative_to(highest) else highest


def _workplace(folder: Path, top: Path) -> Path:
    """Where data may come from: also where the command was typed, unless that's a course."""
    here = Path.cwd().resolve()
    if here in folder.parents and here.is_relative_to(top) and not (here / "reference").exists():
        return here
    return folder


def _from(top: Path, folder: Path) -> str:
    return "/".join(folder.relative_to(top).parts)


def settled_work(
    lab_files: tuple[str, ...],
    originals: Mapping[str, bytes],
    choice: str | None,
    copy: Path | None,
) -> Mapping[str, bytes]:
    """The files to grade, once a person has chosen an original or supplied a repaired copy."""
    sought = dict.fromkeys(lab_files, frozenset[str]())
    if copy and (copy.is_dir() or ARCHIVE_ENDING.search(copy.name)):
        return read_own_work(copy, sought, looks_above=False).files
    if copy:  # Only that file: whatever lies beside it may be other students' work.
        wanted = _wanted(copy.name, sought)
        namesakes = (old for old in originals if posixpath.basename(old) in (wanted, copy.name))
        name = next(namesakes, clean_name(copy.name))
        originals = {**originals, name: copy.read_bytes()}
    else:
        name = _original_named(choice, originals)
        wanted = _wanted(posixpath.basename(name), sought)
    try:
        return find_files(originals, sought, {wanted: name}).files
    except Undecided as reason:
        raise UserError(f"{reason} Supply a repaired copy with --with.") from None


def _original_named(choice: str | None, originals: Mapping[str, bytes]) -> str:
    """`choice` is its whole path, or enough of the end of it."""
    if choice is not None and choice in originals:
        return choice
    matches = [name for name in originals if name.endswith(f"/{choice}")]
    if len(matches) != 1:
        advice = suggestion(choice or "", matches or originals)
        raise UserError(f"'{choice}' is not one file of this submission. {advice}")
    return matches[0]
