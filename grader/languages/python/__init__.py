"""Python is imported and not built, so it has no toolchain: `judge/judge.py` runs it."""

from __future__ import annotations

import re

from grader.languages.interface import FEATURES, Language

# A pattern and not the parser, so that a file with a syntax error still counts.
_DEFINITION = re.compile(r"(?m)^(?:(?:async +)?def|class) +(\w+)|^(\w+) *=")


class Python(Language):
    name = "Python"
    endings = (".py", ".ipynb")
    has = frozenset(FEATURES) - {"flags", "sanitizers"}
    is_compiled = False
    how_to_exit = "sys.exit({code})"

    def defined_names(self, text: str) -> set[str]:
        return {declared or assigned for declared, assigned in _DEFINITION.findall(text)}


LANGUAGE = Python()
