"""A syntax error's cause, in a beginner's words."""

from __future__ import annotations

import re

_LONGEST_LINE = 500
_NEARBY_LINES = 4
_STRING_OR_COMMENT = r"\"[^\"]*\"|'[^']*'|#.*"

# Patterns for the line's own text. They are tried first: Python calls most of these
# "invalid syntax", or guesses wrongly.
_BY_LINE = {
    r"[“”‘’]": (
        "This line has curly quotes, which word processors put in. Retype them as straight quotes."
    ),
    r"[\xa0\u2007\u202f]": (
        "This line has a no-break space, which comes from pasting. Retype its spaces."
    ),
    r"[\u200b-\u200f\ufeff]": (
        "This line has an invisible character, which comes from pasting. Retype the line."
    ),
    r"[–—−]": "This line has a long dash, which word processors put in. Retype it as a minus sign.",
    r"(^|:)\s*print\s+[^\s(=]": "This is Python 2. In Python 3, print needs brackets: print(...).",
    r"^\s*(except\s+[\w.]+\s*,\s*\w+\s*:|raise\s+\w+\s*,)|<>|`": (
        "This is Python 2, and the lab runs on Python 3."
    ),
    r"^\s*else\s+if\b": "Python spells 'else if' as elif.",
    r"^\s*>>>": "The >>> comes from Python's interactive prompt, and doesn't belong in a file.",
}

# Patterns for Python's message. Their groups fill the sentence.
_BY_MESSAGE = {
    r"expected ':'": "A colon (:) is missing at the end of this line.",
    r"expected an indented block": (
        "The line before this one ends with a colon, so this one must be indented."
    ),
    r"unexpected indent": (
        "This line is indented further than the one before it, with no reason to be."
    ),
    r"unindent does not match": "This line's indentation doesn't line up with any line above it.",
    r"'(.)' was never closed": "The {0} opened on this line is never closed.",
    r"unmatched '(.)'": "The {0} on this line closes nothing.",
    r"closing parenthesis '(.)' does not match .*'(.)'": (
        "The {0} on this line doesn't match the {1} before it."
    ),
    r"unterminated .*string": "A string starts on this line and has no closing quote.",
    r"Maybe you meant '=='": "To compare two values, write ==. A single = assigns.",
    r"'(return|yield)' outside function": (
        "This {0} is outside any function. Indent it to put it in one."
    ),
    r"'(break|continue)'.* loop": "This {0} is not inside a loop.",
    r"forgot a comma": "A comma or an operator seems to be missing.",
}


def cause_of(error: SyntaxError, lines: list[str], number: int) -> str:
    """`number` is the error's line in `lines`, counted from 1."""
    line = lines[number - 1][:_LONGEST_LINE]
    if _mixes_tabs_and_spaces(error, lines, number):
        return "The indentation here mixes tabs and spaces. Use only spaces."
    code = re.sub(_STRING_OR_COMMENT, "0", line)
    for pattern, sentence in _BY_LINE.items():
        if re.search(pattern, code):
            return sentence
    if "expected an indented block" in error.msg and line.rstrip().endswith(":"):
        return "This line ends with a colon, so an indented line must follow it."
    for pattern, sentence in _BY_MESSAGE.items():
        if found := re.search(pattern, error.msg):
            return sentence.format(*found.groups())
    # A line number in the message counts from the piece that was parsed, and would mislead.
    message = re.sub(r" [(]?(detected at|on) line .*", "", error.msg)
    return f"Python says: {message.rstrip('.')}."


def _mixes_tabs_and_spaces(error: SyntaxError, lines: list[str], number: int) -> bool:
    if isinstance(error, TabError):
        return True
    nearby = lines[max(0, number - _NEARBY_LINES) : number]
    first_characters = {line[:1] for line in nearby}
    return isinstance(error, IndentationError) and {"\t", " "} <= first_characters
