"""Which of a student's files are the ones that the lab asks for. Every guess is a note, and a toss-up is refused."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from grader.formats.cells import find_cells
from grader.formats.text import listed
from grader.intake.notebook.lexing import parse
from grader.intake.notebook.reader import Code, NotPython

from .archives import MAX_CODE_BYTES, some
from .file_types import read_code
from .mentions import read_mentions
from .names import MAY_BE_CODE, resembles
from .names import is_safe_name as is_safe_name
from .neighbours import bring_along, files_beside

ExpectedFiles = Mapping[str, frozenset[str]]
"""Each file that a lab asks for, with the names that its tests take from it."""

_MOST_IMPORTS = 200


class Undecided(Exception):
    """A person must look."""


@dataclass
class Found:
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def pick_files(
    originals: Mapping[str, bytes],
    sought: ExpectedFiles,
    chosen: Mapping[str, str],
    notes: list[str],
) -> dict[str, str]:
    """Which original is which of the lab's files, with the main one first. Raises Undecided."""
    picks = dict(chosen)
    for by_name in (True, False):
        for wanted in sought:
            if wanted not in picks:
                free = {
                    name: content
                    for name, content in originals.items()
                    if name not in picks.values()
                }
                picks |= (
                    {wanted: pick} if (pick := _pick(wanted, sought, free, notes, by_name)) else {}
                )
    code = [wanted for wanted in sought if wanted.endswith(".py") and wanted in picks]
    if not code:
        raise Undecided(
            _why_nothing(next(name for name in sought if name.endswith(".py")), originals)
        )
    return {wanted: picks[wanted] for wanted in [*code, *sought] if wanted in picks}


def find_files(
    originals: Mapping[str, bytes], sought: ExpectedFiles, chosen: Mapping[str, str] | None = None
) -> Found:
    """`chosen` says which original is which of the lab's files, where that is known. Raises Undecided."""
    found = Found()
    picks = pick_files(originals, sought, chosen or {}, found.notes)
    written: dict[str, bytes] = {}
    for wanted, name in picks.items():
        if wanted.endswith(".py"):
            written |= _take_code(wanted, sought[wanted], name, originals, found).written
            continue
        found.files[wanted] = originals[name]
        if posixpath.basename(name) != wanted:
            found.notes.append(f"Read {name} as {wanted}.")
    for wanted in sought:
        if wanted not in picks and wanted in written:
            found.files[wanted] = written[wanted]
            found.notes.append(f"Read what %%writefile writes to {wanted}.")
        elif wanted not in picks:
            found.notes.append(f"{wanted} was not handed in.")
    bring_along(found.files, found.notes, originals, picks, written)
    return found


def _take_code(
    wanted: str,
    names: frozenset[str],
    name: str,
    originals: Mapping[str, bytes],
    found: Found,
) -> Code:
    beside = files_beside(name, originals)
    try:
        code = read_code(name, originals[name], beside)
        is_written = _writes_the_work(code, wanted, names)
        if wanted in code.written and not is_written and _imports(code, wanted):
            # The notebook takes that file's place, so it must hold that file's code too.
            code = read_code(name, originals[name], beside, inline=wanted)
    except NotPython as problem:
        raise Undecided(f"{name} is {problem}") from None
    content = code.written[wanted] if is_written else code.text.encode()
    if len(content) > MAX_CODE_BYTES:
        raise Undecided(
            f"{name} holds more than {MAX_CODE_BYTES // 2**20} MB of code, which is the limit."
        )
    found.files[wanted] = content
    if is_written:
        found.notes.append(f"Graded the {wanted} that {name} writes with %%writefile.")
        return code
    if code.is_notebook:
        counting = "Cell numbers count text cells too."
        found.notes.append(f"Read the code cells of {name} as {wanted}. {counting}")
    elif posixpath.basename(name) != wanted:
        found.notes.append(f"Read {name} as {wanted}.")
    found.notes += code.notes
    return code


def _writes_the_work(code: Code, wanted: str, names: frozenset[str]) -> bool:
    """Whether the work is in the file that a notebook writes, and not in its own cells."""
    if wanted not in code.written:
        return False
    in_cells = _definitions(code.text) & names
    in_file = _definitions(code.written[wanted].decode(errors="replace")) & names
    return not in_cells or in_cells < in_file


def _imports(code: Code, file: str) -> bool:
    module = file.removesuffix(".py")
    return any(found.parts[:1] == (module,) for found in read_mentions(code.text).imports)


def _defined(name: str, content: bytes, wanted: str, names: frozenset[str]) -> int:
    with suppress(NotPython):
        if MAY_BE_CODE.search(name):
            code = read_code(name, content)
            written = code.written.get(wanted, b"").decode(errors="replace")
            return len(names & (_definitions(code.text) | _definitions(written)))
    return 0


def _definitions(text: str) -> set[str]:
    pairs = re.findall(r"(?m)^(?:(?:async +)?def|class) +(\w+)|^(\w+) *=", text)
    return {a or b for a, b in pairs} - _stubs(text)


def _stubs(text: str) -> set[str]:
    """The definitions that hold no work yet, as in a starter."""

    def is_empty(node: ast.stmt) -> bool:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            return all(map(is_empty, node.body))
        value = getattr(node, "value", None)
        is_filler = isinstance(node, ast.Expr | ast.Return) and (
            value is None or isinstance(value, ast.Constant)
        )
        return is_filler or isinstance(node, ast.Pass | ast.Raise)

    if len(text) >= MAX_CODE_BYTES:
        return set()
    lines = text.split("\n")
    cells = ["\n".join(lines[cell.first_line - 1 : cell.last_line]) for cell in find_cells(text)]
    nodes = [node for part in cells or [text] for node in parse(part) or ()]
    last = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    return {name for name, node in last.items() if is_empty(node)}


def _pick(
    wanted: str, sought: ExpectedFiles, files: dict[str, bytes], notes: list[str], by_name: bool
) -> str | None:
    names, others = sought[wanted], [name for name in sought if name != wanted]
    files = {
        name: content for name, content in files.items() if posixpath.basename(name) not in others
    }
    exact = [name for name in files if posixpath.basename(name) == wanted]
    if by_name and list(files) == exact[:1]:
        return exact[0] if exact else None
    scores = (
        {name: _defined(name, content, wanted, names) for name, content in files.items()}
        if names
        else {}
    )
    definers = [name for name, score in scores.items() if score]
    if by_name:
        similar = [name for name in files if name not in exact and resembles(name, wanted)]
        similar = (
            [
                name
                for name in similar
                if ".py" in name.lower() or name in definers or name.endswith(".ipynb")
            ]
            if wanted.endswith(".py")
            else similar
        )
        top = min((name.count("/") for name in exact), default=0)
        scripts = [name for name in similar if not name.lower().endswith(".ipynb")]
        candidates = [name for name in exact if name.count("/") == top] or scripts or similar
        if exact:  # A numbered copy beside it, such as lab (1).py, is as likely the later one.
            beside = [
                name
                for name in scripts
                if posixpath.dirname(name) == posixpath.dirname(candidates[0])
            ]
            candidates += [name for name in beside if re.search(r"(\(\d+\)|-\d+)\.\w+$", name)]
        passed_over = [
            name for name in exact + similar if candidates and files[name] != files[candidates[0]]
        ]
        if candidates and not set(candidates) & set(
            definers
        ):  # The file of the right name may be an empty shell.
            modules = _modules_used(candidates[0], files[candidates[0]])
            candidates += (
                []
                if any(resembles(name, module) for name in definers for module in modules)
                else definers
            )
    else:
        scripts = [name for name in files if name.lower().endswith((".py", ".ipynb"))]
        candidates = (
            [name for name in definers if scores[name] == max(scores.values())]
            if names
            else scripts
        )
        candidates = [name for name in candidates if name.lower().endswith(".py")] or candidates
        candidates, passed_over = candidates if wanted.endswith(".py") else [], []
    if len({files[name].strip() for name in candidates}) > 1:
        raise Undecided(f"More than one file could be {wanted}: {some(sorted(candidates))}.")
    if passed_over:
        notes.append(f"Graded {candidates[0]}, and not {some(passed_over)}.")
    return candidates[0] if candidates else None


def _modules_used(name: str, content: bytes) -> set[str]:
    """The file names that this file's imports could stand for."""
    try:
        code = read_code(name, content)
    except NotPython:
        return set()
    imports = read_mentions(code.text).imports[:_MOST_IMPORTS]
    return {f"{part}.py" for found in imports for part in found.parts}


def _why_nothing(wanted: str, originals: Mapping[str, bytes]) -> str:
    for name, content in originals.items():
        if name.lower().endswith((".rar", ".7z")):
            return f"{name} is a kind of archive that can't be opened here. Use zip or tgz."
        if re.fullmatch(r"(.*/)?(text|link|onlinetext)\.html", name):
            return "Text or a link was typed into the platform, and no Python file was attached."
        if MAY_BE_CODE.search(name) or name.lower().endswith((".rtf", ".doc", ".docx")):
            try:
                read_code(name, content)
            except NotPython as problem:
                return f"{name} is {problem}"
    there = f" What came in: {listed(sorted(originals)[:5])}." if originals else ""
    return f"There is no {wanted}, and no other file defines what the lab asks for.{there}"
