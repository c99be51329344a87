"""Small wrong changes to a reference. Some don't compile, which the caller finds out."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from .functions import functions
from .lexing import line_at, without_prose

_SWAPS = {
    "<": ("<=", ">="),
    "<=": ("<", ">"),
    ">": (">=", "<="),
    ">=": (">", "<"),
    "==": ("!=",),
    "!=": ("==",),
    "&&": ("||",),
    "||": ("&&",),
    "+": ("-",),
    "-": ("+",),
    "*": ("+",),
    "/": ("*",),
    "%": ("/",),
    "+=": ("-=", "="),
    "-=": ("+=",),
    "++": ("--",),
    "--": ("++",),
    "!": ("",),
    "true": ("false",),
    "false": ("true",),
}
_TOKEN = re.compile(r"[\w.]+|[-+*/%<>=!&|]+")


def mutants(text: str, spared: Collection[str]) -> Iterator[tuple[int, str]]:
    """Each one's line and text. The functions named in `spared` stay as they are."""
    code = without_prose(text)
    for function in functions(text):
        for token in (
            () if function.name in spared else _TOKEN.finditer(code, function.body, function.end)
        ):
            is_a_number = token[0].isascii() and token[0].isdigit()
            for other in [str(int(token[0]) + 1)] if is_a_number else _SWAPS.get(token[0], ()):
                yield (
                    line_at(text, token.start()),
                    text[: token.start()] + other + text[token.end() :],
                )
