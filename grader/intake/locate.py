"""The files to grade, made from a student's originals: picked, read as code, and renamed."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from msgspec import Struct, field

from grader.model.lab import code_files

from .archives import MAX_CODE_BYTES, MB
from .definitions import defined_names
from .file_types import read_code, read_text
from .mentions import read_mentions
from .names import is_safe_name as is_safe_name
from .neighbours import bring_along, files_beside
from .notebook.reader import Code, NotPython
from .picking import ExpectedFiles, Undecided, as_named, pick_files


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
    for wanted, name in picks.items():
        if wanted.endswith(".py"):
            code = _take_code(wanted, sought[wanted], name, originals, found)
            written |= code.written
        else:
            is_code = wanted in code_files(list(sought))
            found.files[wanted] = (
                _source(wanted, name, originals[name]) if is_code else originals[name]
            )
            if posixpath.basename(name) != posixpath.basename(wanted):
                found.notes.append(f"Read {name} as {wanted}.")
    for wanted in sought:
        if wanted in picks:
            continue
        if wanted in written:
            found.files[wanted] = written[wanted]
            found.notes.append(f"Read what %%writefile writes to {wanted}.")
        else:
            found.notes.append(f"{as_named(wanted, sought[wanted])} was not handed in.")
    bring_along(found.files, found.notes, originals, picks, written)
    return found


def _source(wanted: str, name: str, content: bytes) -> bytes:
    """Code that is compiled as it stands."""
    if len(content) > MAX_CODE_BYTES:
        raise Undecided(
            f"{name} holds more than {MAX_CODE_BYTES // MB} MB of code, which is the limit."
        )
    try:
        return read_text(content, posixpath.splitext(wanted)[1]).encode()
    except NotPython as problem:
        raise Undecided(f"{name} is {problem}") from None


def _take_code(
    wanted: str,
    tested: frozenset[str],
    name: str,
    originals: Mapping[str, bytes],
    found: Found,
) -> Code:
    """Adds the original `name` to `found`, as the lab's Python file `wanted`."""
    beside = files_beside(name, originals)
    try:
        code = read_code(name, originals[name], beside)
        is_written = _writes_the_work(code, wanted, tested)
        if wanted in code.written and not is_written and _imports(code, wanted):
            # The notebook takes that file's place, so it must hold that file's code too.
            code = read_code(name, originals[name], beside, inline=wanted)
    except NotPython as problem:
        raise Undecided(f"{name} is {problem}") from None

    content = code.written[wanted] if is_written else code.text.encode()
    if len(content) > MAX_CODE_BYTES:
        raise Undecided(
            f"{name} holds more than {MAX_CODE_BYTES // MB} MB of code, which is the limit."
        )
    found.files[wanted] = content

    if is_written:
        found.notes.append(f"Graded the {wanted} that {name} writes with %%writefile.")
        return code
    named = as_named(wanted, tested)
    if code.is_notebook and named == wanted:
        counting = "Cell numbers count text cells too."
        found.notes.append(f"Read the code cells of {name} as {wanted}. {counting}")
    elif posixpath.basename(name) != posixpath.basename(named):
        found.notes.append(f"Read {name} as {named}.")
    found.notes += code.notes
    return code


def _writes_the_work(code: Code, wanted: str, tested: frozenset[str]) -> bool:
    """Whether the work is in the file that a notebook writes, and not in its own cells."""
    if wanted not in code.written:
        return False
    in_cells = defined_names(code.text) & tested
    in_file = defined_names(code.written[wanted].decode(errors="replace")) & tested
    return not in_cells or in_cells < in_file


def _imports(code: Code, file: str) -> bool:
    module = file.removesuffix(".py")
    return any(found.parts[:1] == (module,) for found in read_mentions(code.text).imports)
