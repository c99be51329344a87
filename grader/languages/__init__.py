"""The languages that a lab can be in, a folder each, behind the interface of `Language`.

Nothing here starts a process by itself: a toolchain asks the judge's workshop.
"""

from __future__ import annotations

from collections.abc import Sequence
from posixpath import splitext

from grader.model.lab import Commands, code_files

from .c import C
from .cpp import CPP
from .custom import Custom
from .fsharp import FSHARP
from .interface import Language
from .java import JAVA
from .python import PYTHON
from .scala import SCALA

BUILT_IN: tuple[Language, ...] = (PYTHON, JAVA, C, CPP, SCALA, FSHARP)


def language_of_file(name: str) -> Language | None:
    ending = splitext(name)[1].lower()
    return next((language for language in BUILT_IN if ending in language.endings), None)


def language_of(files: Sequence[str], commands: Commands | None = None) -> Language:
    """`files` are a lab's. Without `commands`, a course's own language can't be run."""
    main = code_files(files)[0]
    if commands is None and (language := language_of_file(main)):
        return language
    ending = splitext(main)[1]
    return Custom(commands or Commands(ending, ending, run=()))
