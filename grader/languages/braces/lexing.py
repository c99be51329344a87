"""Reads code without a parser, so that it needn't compile."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_LITERAL = r"""\"{3}.*?(?:\"{3}|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.[^'\n]{0,5}|[^'\\\n]{1,4})'"""
_PROSE = re.compile(f"(?P<comment>{_COMMENT})|{_LITERAL}", re.DOTALL)
_PARAMETERS = r"\((?:[^(){};]|\([^(){};]*\))*\)"
_HEADER = re.compile(rf"\b(\w+)\s*{_PARAMETERS}(?:\s*(?:throws|const)\b[\w\s,.]*)?\s*\{{")
_TYPE_BEFORE = re.compile(r"(\w+|[*&>\]]|::)\s*\Z")
_NO_NAMES = frozenset(["if", "for", "while", "switch", "catch", "synchronized", "try"])
_NO_TYPES = frozenset(["new", "else", "do", "return", "record"])
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#(?:.*\\\n)*.*")
_LONGEST_TYPE = 200


class Function(NamedTuple):
    """Positions in the text."""

    name: str
    start: int
    body: int
    """Of its opening brace."""
    end: int
    surplus: int = 0
    """How many more braces it opens than it closes."""


def blanked(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def without_prose(text: str) -> str:
    """The same length, with comments and the insides of literals blanked."""

    def blank(found: re.Match[str]) -> str:
        return blanked(found[0]) if found["comment"] else found[0][0] + blanked(found[0][1:])

    return _PROSE.sub(blank, text)


def without_comments(text: str) -> str:
    return _PROSE.sub(lambda found: blanked(found[0]) if found["comment"] else found[0], text)


def opening_comments(text: str) -> str:
    """Those above the code. Imports and the like may stand between them."""
    code = re.sub(r"(?m)^\s*(#|(import|package|using)\b).*", _blank_match, without_prose(text))
    above = text[: len(code) - len(code.lstrip())]
    return " ".join(found["comment"] or "" for found in _PROSE.finditer(above))


def _blank_match(found: re.Match[str]) -> str:
    return blanked(found[0])


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def functions(text: str, *, within_a_class: bool) -> list[Function]:
    """The outermost ones. Where braces don't pair up, each is taken to end before the next."""
    code = _DIRECTIVE.sub(_blank_match, without_prose(text))
    headers = list(_headers(code))
    if _surplus(code):
        return list(_by_layout(code, headers, within_a_class))
    found: list[Function] = []
    for header in headers:
        if not found or header.start >= found[-1].end:
            found.append(header._replace(end=_closing(code, header.body, len(code))))
    return found


def _headers(code: str) -> Iterator[Function]:
    for found in _HEADER.finditer(code):
        earliest = max(0, found.start() - _LONGEST_TYPE)
        before = _TYPE_BEFORE.search(code[earliest : found.start()])
        if before and found[1] not in _NO_NAMES and before[1] not in _NO_TYPES:
            after = max(code.rfind(mark, 0, found.start()) for mark in ";{}") + 1
            start = found.start() - len(code[after : found.start()].lstrip())
            yield Function(found[1], start, found.end() - 1, found.end())


def _surplus(code: str) -> int:
    return code.count("{") - code.count("}")


def _closing(code: str, opening: int, limit: int) -> int:
    """Just past the brace that closes this one."""
    depth = 0
    for brace in re.compile("[{}]").finditer(code, opening, limit):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.end()
    return limit


def _by_layout(code: str, headers: list[Function], within_a_class: bool) -> Iterator[Function]:
    last = code.rfind("}") if within_a_class and code.rstrip().endswith("}") else len(code)
    for header, limit in zip(headers, [*(each.start for each in headers[1:]), last], strict=False):
        limit = max(limit, header.end)
        surplus = _surplus(code[header.body : limit])
        end = _closing(code, header.body, limit)
        if surplus < 0:
            end = code.rfind("}", 0, limit) + 1
        elif surplus:
            end = len(code[:limit].rstrip())
        yield header._replace(end=end, surplus=surplus)
