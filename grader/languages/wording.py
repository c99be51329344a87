"""Puts a tool's message into a beginner's words, by a table."""

from __future__ import annotations

import re
from collections.abc import Mapping

from grader.formats.text import shorten

Table = Mapping[str, str]
"""From a pattern to advice, in which {0}, {1} stand for the pattern's groups."""

ENDLESS_RECURSION = (
    "The calls never end, or go too deep. Check that there is a base case, "
    "and that each call comes closer to it."
)
DIVISION_BY_ZERO = "Your code divides by zero here."
OUT_OF_MEMORY = "Your code ran out of memory. Look for something that never stops growing."
_LONGEST_MESSAGE = 300


def advice_for(message: str, table: Table) -> str:
    for pattern, advice in table.items():
        if found := re.search(pattern, message, re.DOTALL):
            return advice.format(*found.groups())
    return ""


def compile_error(message: str, table: Table) -> str:
    """The compiler's own words follow, since those are what the student sees at home."""
    first_line = shorten(message.strip().partition("\n")[0], _LONGEST_MESSAGE)
    advice = shorten(advice_for(message[: 4 * _LONGEST_MESSAGE], table), _LONGEST_MESSAGE)
    return " ".join(
        filter(None, ["This doesn't compile.", advice, f"The compiler says: {first_line}"])
    )
