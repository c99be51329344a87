"""How a student's code is read: the only part of intake that depends on the lab's language."""

from __future__ import annotations

from grader.languages import language_of

from .interface import Reader


def reader_for(file: str) -> Reader:
    """`file` is one of the lab's."""
    language = language_of([file])
    if language.is_compiled:
        from .compiled import CompiledReader

        return CompiledReader(language)
    from .imported import ImportedReader

    return ImportedReader(language)
