"""A program's events as the lines of a terminal, and which of those are prompts."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct

from grader.formats.text import shorten

from .behaviour import Event

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_REQUEST = re.compile(r"(?i)[:?>]\s*$|^\W*(please|enter|type|choose|select|pick|give me)\b")
_LINES_ABOVE = 9
_LINES_BELOW = 3
_WIDTH = 200


class Line(Struct):
    text: str
    role: Literal["output", "prompt", "either"] = "output"
    """A line of its own just before a read with no prompt may be either."""
    typed: str = ""
    """What was typed after it, as it is shown."""


class Screen:
    """Made from the events, and complete once made."""

    def __init__(
        self,
        events: Sequence[Event],
        *,
        with_errors: bool,
        stops_when_starved: bool = False,
        prompted: Collection[int] = (),
    ) -> None:
        """`prompted` are the reads at which the reference has a prompt, counted from 0."""
        self.lines: list[Line] = []
        self.prompted: set[int] = set()
        self.is_starved = False
        self._expects_prompt = prompted
        self._unfinished = ""
        self._reads = 0
        self._last_typed = ""
        self._is_line_left_open = False
        for kind, text in events:
            if kind in ("out", "prompt") or (kind == "err" and with_errors):
                self._write(text)
            elif kind in ("typed", "pause", "end"):
                self._read(kind, text.removesuffix("\n"))
            if self.is_starved and stops_when_starved:
                break
        if self._unfinished:
            self.lines.append(Line(self._unfinished))

    def _write(self, text: str) -> None:
        if self._is_line_left_open and text:  # Nobody pressed Enter, so the program does.
            text = text.removeprefix("\n")
            self._is_line_left_open = False
        *whole, self._unfinished = (self._unfinished + text).split("\n")
        self.lines += map(Line, whole)

    def _read(self, kind: str, typed: str) -> None:
        prompt, self._unfinished = self._unfinished, ""
        if prompt.strip() or self._take_line_above():
            self.prompted.add(self._reads)
        shown = "«end of input»" if kind == "end" else f"«{typed}»"
        self.lines.append(Line(prompt, "prompt", shown))
        self.is_starved |= kind == "end"
        self._is_line_left_open = kind == "end"
        self._reads += 1
        self._last_typed = typed

    def _take_line_above(self) -> bool:
        """Whether it may be the prompt. Otherwise it is the answer to what was typed before."""
        blank = []
        for line in reversed(self.lines):
            if line.role != "output":
                return False
            if line.text.strip():
                break
            blank.append(line)
        else:
            return False
        is_an_echo = line.text.strip().casefold() == self._last_typed.strip().casefold()
        is_a_request = bool(_REQUEST.search(line.text))
        is_expected = self._reads in self._expects_prompt
        if is_an_echo or not (is_a_request or is_expected or self._reads == 0):
            return False
        for each in (line, *blank):
            each.role = "either"
        return True

    def line_at(self, characters: int) -> int:
        """The position of the line that holds what comes after so many printed characters."""
        for position, line in enumerate(self.lines):
            characters -= len(line.text) + (line.role != "prompt")
            if characters < 0:
                return position
        return len(self.lines)

    def shown(self, wrong: int | None = None) -> str:
        """Around the line at that position, which is marked, or else the last ones.

        A position past the end marks where more should have come.
        """
        texts = [shorten(visible(line.text + line.typed), _WIDTH) for line in self.lines]
        if wrong is not None and wrong >= len(texts):
            texts.append("(nothing more)")
        centre = len(texts) - 1 if wrong is None else min(wrong, len(texts) - 1)
        first, last = max(0, centre - _LINES_ABOVE), min(len(texts), centre + _LINES_BELOW + 1)
        marks = {centre: "> "} if wrong is not None else {}
        rows = [(marks.get(at, "  ") + texts[at]).rstrip() for at in range(first, last)]
        above = ["  ..."] if first else []
        below = ["  ..."] if last < len(texts) else []
        return "\n".join([*above, *rows, *below])


def visible(text: str) -> str:
    return _COLOUR_CODE.sub("", text).rstrip()


def screen_of_text(text: str) -> Screen:
    return Screen([("out", text)], with_errors=False)
