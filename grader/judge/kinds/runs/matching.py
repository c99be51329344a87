"""Whether two screens say the same, by one of the ways of matching, and where they part."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from typing import NamedTuple

from grader.model.lab import Match

from .screen import Screen, visible

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+|\S")
_SIGN = r"(?:(?<![\w)\]-])[-−][$£€]?)?"
_PLAIN = r"(?:\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?:[eE][-+]?\d{1,3}\b)?"
_GROUPED = r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!,?\d)(?:\.\d+)?"
# A comma may stand between two numbers, or inside one.
_NUMBERS = (re.compile(f"{_SIGN}(?:{_PLAIN})"), re.compile(f"{_SIGN}(?:{_GROUPED}|{_PLAIN})"))
_MOST_STEPS = 2_000_000


class _Token(NamedTuple):
    text: str
    line: int
    resumes_at: int | None = None
    """For the first of a line that may be a prompt: the position of the token after that line."""


class Parting(NamedTuple):
    """The first token that differs on each screen: its text and line. Past the end, the text is
    None."""

    wanted: str | None
    wanted_line: int
    given: str | None
    given_line: int
    agreed: int


def parting(
    expected: Screen, actual: Screen, match: Match, tolerance: float, rivals: Collection[str] = ()
) -> Parting | None:
    """None if they match. Not for "exact", which knows no prompts.

    `rivals` are the lines that the reference prints in any run, in lower case.
    """

    if match == "contains":
        return _first_absent(expected, actual, rivals)

    def same(one: str, other: str) -> bool:
        return one == other or (match == "numbers" and _same_number(one, other, tolerance))

    partings = []
    for split in _ways_to_split(match):
        wanted, given = _tokens(expected, split), _tokens(actual, split)
        place = _furthest(wanted, given, same)
        if place is None:
            return None
        want, got, agreed = place
        partings.append(
            Parting(*_at(wanted, want, expected), *_at(given, got, actual), agreed=agreed)
        )
    return max(partings, key=lambda found: found.agreed)


def _first_absent(expected: Screen, actual: Screen, rivals: Collection[str]) -> Parting | None:
    """Each of the reference's lines must stand inside one of the student's, in the same order.

    That is no prompt, and doesn't come before the input that it answers.
    """
    given = [
        "" if line.role == "prompt" else visible(line.text).casefold() for line in actual.lines
    ]
    reads = [at for at, line in enumerate(actual.lines) if line.role == "prompt"]
    position = agreed = reads_so_far = 0
    for at, line in enumerate(expected.lines):
        if line.role == "prompt":
            position = max([position, *reads[reads_so_far : reads_so_far + 1]])
            reads_so_far += 1
        wanted = visible(line.text).strip().casefold()
        if line.role != "output" or not wanted:
            continue
        longer = [rival for rival in rivals if wanted in rival and wanted != rival]
        rest = range(position, len(given))
        found = next((n for n in rest if _holds(given[n], wanted, longer)), None)
        if found is None:
            instead = next((n for n in rest if given[n]), len(given))
            text = given[instead] if instead < len(given) else None
            return Parting(wanted, at, text, instead, agreed)
        position, agreed = found + 1, agreed + 1
    return None


def _holds(line: str, wanted: str, longer: list[str]) -> bool:
    """Not as a part of another answer, as "prime" is of "not prime"."""
    is_another = any(_standing_alone(rival).search(line) for rival in longer)
    return not is_another and bool(_standing_alone(wanted).search(line))


def _standing_alone(text: str) -> re.Pattern[str]:
    """So that 5 isn't found in 15, -5 or 5.5, nor valid in invalid."""
    before = r"\b" if text[0].isalnum() else ""
    if text[0].isdigit():
        before += r"(?<!-)(?<!\d\.)"
    after = r"(?!\w|\.\d)" if text[-1].isalnum() else ""
    return re.compile(before + re.escape(text) + after)


def _ways_to_split(match: Match) -> Iterator[Callable[[str], list[str]]]:
    if match == "numbers":
        yield from (pattern.findall for pattern in _NUMBERS)
    elif match == "words":
        yield lambda line: _WORD.findall(line.casefold())
    else:
        yield lambda line: [line]


def _tokens(screen: Screen, split: Callable[[str], list[str]]) -> list[_Token]:
    written = [at for at, line in enumerate(screen.lines) if line.role == "output"]
    last = max((at for at in written if visible(screen.lines[at].text)), default=-1)
    tokens: list[_Token] = []
    for at, line in enumerate(screen.lines):
        texts = [] if line.role == "prompt" else split(visible(line.text))
        may_be_left_out = line.role == "either" or at > last
        resumes_at = len(tokens) + len(texts) if may_be_left_out else None
        for position, text in enumerate(texts):
            tokens.append(_Token(text, at, None if position else resumes_at))
    return tokens


def _furthest(
    wanted: list[_Token], given: list[_Token], same: Callable[[str, str], bool]
) -> tuple[int, int, int] | None:
    """The positions at the best dead end, and how many tokens agreed. None if both run out."""
    pending = [(0, 0, 0)]
    seen: set[tuple[int, int]] = set()
    dead_ends = [(0, 0, 0)]
    while pending and len(seen) < _MOST_STEPS:
        want, got, agreed = pending.pop()
        if (want, got) in seen:
            continue
        seen.add((want, got))
        if want == len(wanted) and got == len(given):
            return None
        ways = []
        if want < len(wanted) and (resumes_at := wanted[want].resumes_at):
            ways.append((resumes_at, got, agreed))
        if got < len(given) and (resumes_at := given[got].resumes_at):
            ways.append((want, resumes_at, agreed))
        if want < len(wanted) and got < len(given) and same(wanted[want].text, given[got].text):
            ways.append((want + 1, got + 1, agreed + 1))
        if not ways:
            dead_ends.append((want, got, agreed))
        pending += ways
    return max(dead_ends, key=lambda place: (place[2], place[0], place[1]))


def _at(tokens: list[_Token], position: int, screen: Screen) -> tuple[str | None, int]:
    if position < len(tokens):
        return tokens[position].text, tokens[position].line
    return None, len(screen.lines)


def _same_number(one: str, other: str, tolerance: float) -> bool:
    first, second = (Decimal(re.sub("[,$£€]", "", text.replace("−", "-"))) for text in (one, other))
    if first == second:
        return True
    if all(number == number.to_integral_value() for number in (first, second)):
        return tolerance >= 1 and abs(float(first) - float(second)) <= tolerance
    return math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance)
