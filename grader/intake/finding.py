"""Which of a student's files are the ones that the lab asks for. Every guess is a note, and a toss-up is refused."""

from __future__ import annotations

import ast
import posixpath
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from grader.text import listed

from .archives import MAX_CODE_BYTES, some
from .formats import NotPython, is_notebook, python_text

Sought = Mapping[str, frozenset[str]]
"""Each file that a lab asks for, with the names that its tests take from it."""

_MAX_DATA_BYTES = 2 * 2**20
_COPY_MARK = re.compile(r"^copy of |( ?\(\d+\)|-\d+|-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|( -)? copy( \d+)?| \d+)+$")
_CODE = re.compile(r"(?i)\.(py[w3]?|txt|ipynb)$|(^|/)[^./]+$")
_DOCUMENT = re.compile(r"(?i)\.(pdf|docx?|rtf|odt|pages|pptx?|png|jpe?g|gif|mp4|mov|ipynb|pyc|so|pyd|dll|exe)$|~$")
_UNSAFE = re.compile(r'(?i)[\x00-\x1f<>:"|?*]|[ .](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)|[^/]{101}|^.{201}')


class Undecided(Exception):
    """A person must look."""


@dataclass
class Found:
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def is_safe_name(name: str) -> bool:
    """Whether a file of this name can be written on any system."""
    return not _UNSAFE.search(name) and len(name.encode()) < 250


def find_files(originals: Mapping[str, bytes], sought: Sought, chosen: Mapping[str, str] | None = None) -> Found:
    """`chosen` says which original is which of the lab's files, where that is known. Raises Undecided."""
    found, picks = Found(), dict(chosen or {})
    for by_name in (True, False):
        for wanted in sought:
            if wanted not in picks:
                free = {name: content for name, content in originals.items() if name not in picks.values()}
                picks |= {wanted: pick} if (pick := _pick(wanted, sought, free, found.notes, by_name)) else {}
    code = [wanted for wanted in sought if wanted.endswith(".py") and wanted in picks]
    if not code:
        raise Undecided(_why_nothing(next(name for name in sought if name.endswith(".py")), originals))
    for wanted in sought:
        if wanted not in picks:
            found.notes.append(f"{wanted} was not handed in.")
            continue
        name = picks[wanted]
        found.files[wanted] = _as_python(name, originals[name]) if wanted in code else originals[name]
        if wanted in code and is_notebook(name, originals[name][:200].decode(errors="ignore")):
            found.notes.append(f"Read the code cells of {name} as {wanted}. Line numbers count through all the cells.")
        elif posixpath.basename(name) != wanted:
            found.notes.append(f"Read {name} as {wanted}.")
    _bring_along(found, originals, posixpath.dirname(picks[code[0]]), set(picks.values()))
    return found


def _as_python(name: str, content: bytes) -> bytes:
    try:
        code = python_text(name, content).encode()
    except NotPython as problem:
        raise Undecided(f"{name} is {problem}") from None
    if len(code) > MAX_CODE_BYTES:
        raise Undecided(f"{name} holds more than {MAX_CODE_BYTES // 2**20} MB of code, which is the limit.")
    return code


def _essence(name: str) -> str:
    """A name without what downloads and editors add to it."""
    stem = re.sub(r"(\.(py[w3]?|txt|ipynb))+$", "", posixpath.basename(name).casefold().strip())
    return re.sub(r"[\s_-]+", "", stem)


def resembles(name: str, wanted: str) -> bool:
    stem, ending = posixpath.splitext(posixpath.basename(name).casefold())
    bare = re.sub(r"(\.(py[w3]?|txt))+$", "", _COPY_MARK.sub("", stem))
    if not wanted.endswith(".py"):
        return wanted.casefold() in (stem + ending, bare + ending)
    return bool(_CODE.search(name)) and _essence(wanted) in (_essence(name), _essence(_COPY_MARK.sub("", bare)))


def _defined(name: str, content: bytes, names: frozenset[str]) -> int:
    with suppress(NotPython):
        if _CODE.search(name):
            pairs = re.findall(r"(?m)^(?:(?:async +)?def|class) +(\w+)|^(\w+) *=", text := python_text(name, content))
            return len(names.intersection(a or b for a, b in pairs) - _stubs(text))
    return 0


def _stubs(text: str) -> set[str]:
    """The definitions that hold no work yet, as in a starter."""

    def is_empty(node: ast.stmt) -> bool:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            return all(map(is_empty, node.body))
        value = getattr(node, "value", None)
        is_filler = isinstance(node, ast.Expr | ast.Return) and (value is None or isinstance(value, ast.Constant))
        return is_filler or isinstance(node, ast.Pass | ast.Raise)

    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(text if len(text) < MAX_CODE_BYTES else "")
        return {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef) and is_empty(node)}
    return set()


def _pick(wanted: str, sought: Sought, files: dict[str, bytes], notes: list[str], by_name: bool) -> str | None:
    names, others = sought[wanted], [name for name in sought if name != wanted]
    files = {name: content for name, content in files.items() if posixpath.basename(name) not in others}
    exact = [name for name in files if posixpath.basename(name) == wanted]
    if by_name and list(files) == exact[:1]:
        return exact[0] if exact else None
    scores = {name: _defined(name, content, names) for name, content in files.items()} if names else {}
    definers = [name for name, score in scores.items() if score]
    if by_name:
        similar = [name for name in files if name not in exact and resembles(name, wanted)]
        similar = (
            [name for name in similar if ".py" in name.lower() or name in definers or name.endswith(".ipynb")]
            if wanted.endswith(".py")
            else similar
        )
        top = min((name.count("/") for name in exact), default=0)
        scripts = [name for name in similar if not name.lower().endswith(".ipynb")]
        candidates = [name for name in exact if name.count("/") == top] or scripts or similar
        if exact:  # A numbered copy beside it, such as lab (1).py, is as likely the later one.
            beside = [name for name in scripts if posixpath.dirname(name) == posixpath.dirname(candidates[0])]
            candidates += [name for name in beside if re.search(r"(\(\d+\)|-\d+)\.\w+$", name)]
        passed_over = [name for name in exact + similar if candidates and files[name] != files[candidates[0]]]
        if candidates and not set(candidates) & set(definers):  # The file of the right name may be an empty shell.
            imports = re.findall(rb"(?m)^\s*(?:from|import) +([\w.]+)", files[candidates[0]])
            modules = [f"{module.decode().rpartition('.')[2]}.py" for module in imports]
            candidates += [] if any(resembles(name, module) for name in definers for module in modules) else definers
    else:
        scripts = [name for name in files if name.lower().endswith((".py", ".ipynb"))]
        candidates = [name for name in definers if scores[name] == max(scores.values())] if names else scripts
        candidates = [name for name in candidates if name.lower().endswith(".py")] or candidates
        candidates, passed_over = candidates if wanted.endswith(".py") else [], []
    if len({files[name].strip() for name in candidates}) > 1:
        raise Undecided(f"More than one file could be {wanted}: {some(sorted(candidates))}.")
    if passed_over:
        notes.append(f"Graded {candidates[0]}, and not {some(passed_over)}.")
    return candidates[0] if candidates else None


def _why_nothing(wanted: str, originals: Mapping[str, bytes]) -> str:
    for name, content in originals.items():
        if name.lower().endswith((".rar", ".7z")):
            return f"{name} is a kind of archive that can't be opened here. Use zip or tgz."
        if re.fullmatch(r"(.*/)?(text|link|onlinetext)\.html", name):
            return "Text or a link was typed into the platform, and no Python file was attached."
        if _CODE.search(name) or name.lower().endswith((".rtf", ".doc", ".docx")):
            try:
                python_text(name, content)
            except NotPython as problem:
                return f"{name} is {problem}"
    there = f" What came in: {listed(sorted(originals)[:5])}." if originals else ""
    return f"There is no {wanted}, and no other file defines what the lab asks for.{there}"


def _bring_along(found: Found, originals: Mapping[str, bytes], folder: str, used: set[str]) -> None:
    """The student's own modules and data, from beside their main file; and a module that it imports, from anywhere."""
    prefix = f"{folder}/" if folder else ""
    rest = {name: content for name, content in originals.items() if name not in used and not _DOCUMENT.search(name)}
    files = {name.casefold() for name in found.files}
    folders: set[str] = set()

    def add(target: str, name: str) -> bool:
        parts = target.casefold().split("/")
        above = {"/".join(parts[:depth]) for depth in range(1, len(parts))}
        clashes = target.casefold() in files or target.casefold() in folders or above & files
        if clashes or not is_safe_name(target) or len(rest[name]) > _MAX_DATA_BYTES:
            return False
        with suppress(Undecided):
            found.files[target] = _as_python(name, rest[name]) if target.endswith(".py") else rest[name]
            files.add(target.casefold())
            folders.update(above)
        return True

    imported = re.findall(
        rb"(?m)^\s*(?:from|import) +(\w+)",
        b"\n".join([*found.files.values(), *(c for n, c in rest.items() if n.endswith(".py"))]),
    )
    for module in dict.fromkeys(f"{name.decode()}.py" for name in imported):
        options = [name for name in rest if ".py" in name.lower() and resembles(name, module)]
        if prefix + module not in rest and len(options) == 1 and add(module, options[0]):
            found.notes.append(f"Read {options[0]} as {module}.")
    for name in rest:
        if name.startswith(prefix):
            add(name.removeprefix(prefix), name)
