"""A platform's download or a plain folder, as one submission after another."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UserError
from grader.model import Student, Submission

from .archives import (
    ARCHIVE_ENDING,
    DAMAGE,
    DiskTrouble,
    Entry,
    Refused,
    clean_name,
    is_clutter,
    list_archive,
    list_folder,
    some,
    unpack,
)
from .locate import ExpectedFiles, Undecided, find_files
from .names import resembles
from .platforms import Groups, Handin, plain_handins, read_handins, recognise

_CLASS_SCALE = 20
_NOBODYS = re.compile(r"(?i)index\.html|readme(\.(md|txt))?|.*\.(csv|tsv|xlsx?|ya?ml)|\..*")


@dataclass
class Download:
    platform: str
    handins: list[Handin]
    warnings: list[str]

    def students(self) -> list[Student]:
        return list(
            {student.id: student for handin in self.handins for student in handin.students}.values()
        )

    def submissions(self, sought: ExpectedFiles) -> Iterator[Submission]:
        """Opens one at a time."""
        for handin in self.handins:
            yield from open_handin(handin, sought)


@contextmanager
def open_download(
    path: Path, lab_files: Collection[str], known_ids: Collection[str] = ()
) -> Iterator[Download]:
    """`known_ids` helps to split names that could be read in two ways."""
    with ExitStack() as stack:
        groups, wrapper = _top_level(path, lab_files, stack)
        platform, warnings = recognise(groups), []
        handins = read_handins(platform, groups, known_ids) if platform else []
        strays = [
            top
            for top, entries in groups.items()
            if _NOBODYS.fullmatch(top) and not entries[0].is_folder
        ]
        if mentioned := [top for top in strays if top != "index.html" and top[0] != "."]:
            warnings.append(f"Passed over {some(mentioned)}, as nobody's work.")
        slug = wrapper.removesuffix("submissions") if wrapper.endswith("-submissions") else ""
        rest = plain_handins(
            {top: entries for top, entries in groups.items() if top not in strays}, slug
        )
        if platform and rest:
            warnings.append(
                f"Not named as {platform.title()} names its files: {some([h.students[0].id for h in rest])}."
            )
        if not handins and len(rest) == 1 and path.is_dir() and groups.keys() & set(lab_files):
            raise UserError(
                f"{path} is one student's work. Give the folder that has a subfolder or file for each student."
            )
        yield Download(platform, handins + rest, warnings)


def _grouped(entries: list[Entry]) -> Groups:
    groups: Groups = {}
    for entry in entries:
        top, _, rest = entry.name.partition("/")
        if top and not is_clutter(f"{top}/" if rest or entry.is_folder else top):
            groups.setdefault(top, []).append(entry.renamed(rest))
    return groups


def _is_one_students(groups: Groups, lab_files: Collection[str]) -> bool:
    """The lab's file lies at the top, and not as a starter beside the folders of a class."""

    def is_wanted(name: str) -> bool:
        return any(resembles(name, wanted) for wanted in lab_files)

    folders = sum(
        any(entry.name and is_wanted(entry.name) for entry in entries)
        for entries in groups.values()
    )
    return folders < 2 and any(
        is_wanted(top) and not entries[0].name and not entries[0].is_folder
        for top, entries in groups.items()
    )


def _top_level(path: Path, lab_files: Collection[str], stack: ExitStack) -> tuple[Groups, str]:
    """The entries by student, below any folder or archive that wraps them all; and the name of what holds them."""
    is_archive, wrapper = (
        bool(ARCHIVE_ENDING.search(path.name)) and path.is_file(),
        path.resolve().name,
    )
    if path.is_dir():
        groups = _grouped(list(list_folder(path)))
    elif is_archive:
        try:
            groups = _grouped(
                list_archive(
                    stack.enter_context(path.open("rb")), path.name, stack, scale=_CLASS_SCALE
                )
            )
        except DiskTrouble as trouble:
            raise trouble.args[0] from None
        except (Refused, *DAMAGE) as error:
            reason = error if isinstance(error, Refused) else "is damaged or cut off"
            raise UserError(
                f"{path} {reason}. Download it again, or unpack it and give the folder."
            ) from None
    if path.is_file() and (not is_archive or _is_one_students(groups, lab_files)):
        return _grouped([file_entry(path)]), ""
    for _ in range(3):
        tops = [top for top in groups if not _NOBODYS.fullmatch(top)]
        if len(tops) != 1 or recognise(groups):
            break
        inner = _grouped(entries := groups[tops[0]])
        if (
            not inner
            and entries[0].open
            and ARCHIVE_ENDING.search(tops[0])
            and entries[0].size < 2**30
        ):
            with suppress(Refused, *DAMAGE):
                file = stack.enter_context(entries[0].open())
                inner = _grouped(
                    list_archive(file, tops[0], stack, scale=_CLASS_SCALE if path.is_dir() else 1)
                )
        elif is_archive and len(inner) > 1 and not _is_one_students(inner, lab_files):
            groups, wrapper = inner, tops[0]
            continue
        names_a_class = re.search(r"(?i)submissions|_export", tops[0]) and not inner.keys() & set(
            lab_files
        )
        if not inner or not (recognise(inner) or names_a_class):
            break
        groups, wrapper = inner, tops[0]
    return groups, wrapper


def file_entry(path: Path) -> Entry:
    return Entry(clean_name(path.name), path.stat().st_size, lambda: path.open("rb"))


def open_handin(
    handin: Handin, sought: ExpectedFiles, chosen: Mapping[str, str] | None = None
) -> Iterator[Submission]:
    """`chosen` says which of its files is which of the lab's, where that is known."""
    unpacked = unpack(handin.entries)
    originals, notes, files = unpacked.files, [*handin.notes, *unpacked.notes], {}
    first, main = next(name for name in sought if name.endswith(".py")), next(iter(originals), "")
    if handin.is_lone_file and main.lower().endswith((".py", ".ipynb")):
        chosen = {first: main}
    if unpacked.refusal:
        notes.append(unpacked.refusal)
    elif originals:
        try:
            found = find_files(
                originals,
                sought,
                {new: old for new, old in (chosen or {}).items() if old in originals},
            )
        except Undecided as reason:
            notes.append(str(reason))
        else:
            files = found.files
            notes += [
                note
                for note in found.notes
                if not (handin.is_lone_file and note == f"Read {main} as {first}.")
            ]
    for student in handin.students:
        yield Submission(
            student, files, originals, tuple(notes) or (() if files else ("Nothing was handed in.",)),
            None if files else "needs_review" if notes else "missing",
            handin.submitted, handin.marked_late, handin.group, handin.source, bool(unpacked.refusal), handin.sequence,
        )  # fmt: skip
