"""Reads code without a parser, so that it needn't compile."""

from __future__ import annotations

import re

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_LITERAL = r"""\"{3}.*?(?:\"{3}|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.[^'\n]{0,5}|[^'\\\n]{1,4})'"""
_PROSE = re.compile(f"(?P<comment>{_COMMENT})|{_LITERAL}", re.DOTALL)
_ODD_SPACE = re.compile("[\xa0\u2000-\u200b\u202f\u3000\ufeff]")


def blanked(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def without_prose(text: str) -> str:
    """The same length, with comments and the insides of literals blanked."""

    def blank(found: re.Match[str]) -> str:
        return blanked(found[0]) if found["comment"] else found[0][0] + blanked(found[0][1:])

    return _PROSE.sub(blank, text)


def without_comments(text: str) -> str:
    return _PROSE.sub(lambda found: blanked(found[0]) if found["comment"] else found[0], text)


def with_plain_spaces(text: str) -> str:
    """Code that is copied from a page or a PDF may have others. Those in literals stay."""
    code = without_prose(text)
    return _ODD_SPACE.sub(lambda found: " " if code[found.start()] == found[0] else found[0], text)


def opening_comments(text: str) -> str:
    """Those above the code. Imports and the like may stand between them."""
    code = re.sub(r"(?m)^\s*(#|(import|package|using)\b).*", _blank_match, without_prose(text))
    above = text[: len(code) - len(code.lstrip())]
    return " ".join(found["comment"] or "" for found in _PROSE.finditer(above))


def _blank_match(found: re.Match[str]) -> str:
    return blanked(found[0])


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def unclosed_comment(text: str) -> int | None:
    """Where it starts."""
    comments = [found for found in _PROSE.finditer(text) if found[0].startswith("/*")]
    return comments[-1].start() if comments and not comments[-1][0][2:].endswith("*/") else None


def bare_code(text: str) -> str:
    """Without prose, or lines for the preprocessor."""
    return re.sub(r"(?m)^[ \t]*#(?:.*\\\n)*.*", _blank_match, without_prose(text))
