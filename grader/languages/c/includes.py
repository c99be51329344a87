"""Finds what an #include means among a student's files, wherever they lay at home."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator

from grader.languages.braces.lexing import without_comments

_INCLUDE = re.compile(r'#\s*include\s*(?:"(?P<own>[^"\n]{1,300})"|<(?P<any>[^>\n]{1,300})>)')


def included_names(text: str) -> list[str]:
    """Those in quotes, which are the program's own."""
    return [found["own"].replace("\\", "/") for found in _includes(text) if found["own"]]


def included_files(file: str, text: str, files: Collection[str]) -> Iterator[str]:
    for found in _includes(text):
        if found["any"]:  # It is the student's only if the system has none of that name.
            yield from (each for each in files if f"/{each}".endswith(f"/{found['any']}"))
        elif meant := _meant(found["own"], file, files):
            yield meant


def with_true_paths(file: str, text: str, files: Collection[str]) -> str:
    """Each name in quotes becomes its file's path from the build folder."""
    for found in reversed(_includes(text)):
        if found["own"] and (meant := _meant(found["own"], file, files)):
            start, end = found.span("own")
            text = text[:start] + meant + text[end:]
    return text


def _includes(text: str) -> list[re.Match[str]]:
    return list(_INCLUDE.finditer(without_comments(text)))


def _meant(name: str, including: str, files: Collection[str]) -> str | None:
    """The closest match. Windows ignores a name's case, and a platform may have numbered it."""
    name = posixpath.normpath(name.replace("\\", "/"))
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(including), name))

    def closeness(file: str) -> tuple[bool, ...]:
        return (
            file == beside,
            file.casefold() == beside.casefold(),
            file == name,
            f"/{file}".endswith("/" + name.replace("../", "")),
            posixpath.basename(file) == posixpath.basename(name),
        )

    wanted = _essence(name)
    alike = [file for file in files if file != including and _essence(file) == wanted]
    return max(alike, key=closeness, default=None)


def _essence(name: str) -> str:
    return re.sub(r"(-\d+| ?\(\d+\))(?=\.\w+$)", "", posixpath.basename(name)).casefold()
