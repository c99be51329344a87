"""The languages that a lab can be in, a folder each, behind the interface of `Language`.

Nothing here starts a process by itself: a toolchain asks the judge's workshop.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from posixpath import splitext

from grader.model.lab import Commands, code_files

from .interface import Language

# Each folder has a LANGUAGE. It is imported on demand, so that a check in Python starts quickly.
ENDINGS = {
    **dict.fromkeys((".py", ".ipynb"), "python"),
    ".java": "java",
    ".c": "c",
    **dict.fromkeys((".cpp", ".cc", ".cxx"), "cpp"),
    ".scala": "scala",
    **dict.fromkeys((".fs", ".fsx"), "fsharp"),
}


def _in_folder(folder: str) -> Language:
    language: Language = import_module(f"{__name__}.{folder}").LANGUAGE
    return language


def built_in() -> list[Language]:
    return [_in_folder(folder) for folder in dict.fromkeys(ENDINGS.values())]


def language_of_file(name: str) -> Language | None:
    folder = ENDINGS.get(splitext(name)[1].lower())
    return _in_folder(folder) if folder else None


def language_to_show(name: str) -> Language | None:
    """For a header too. It is read as C++, which has nearly all of C's words."""
    if language := language_of_file(name):
        return language
    cpp = _in_folder("cpp")
    return cpp if name.lower().endswith(cpp.header_endings) else None


def language_of(files: Sequence[str], commands: Commands | None = None) -> Language:
    """`files` are a lab's. Without `commands`, a course's own language can't be run."""
    main = code_files(files)[0]
    if commands is None and (language := language_of_file(main)):
        return language
    from .custom import Custom

    ending = splitext(main)[1]
    return Custom(commands or Commands(ending, ending, run=()))
