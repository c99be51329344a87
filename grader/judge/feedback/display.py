"""Values as text of bounded length, the same on every run."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from os.path import commonprefix
from typing import Any

from grader.formats.text import shorten
from grader.sandbox.protocol.handles import is_remote

WIDTH = 300
_WINDOW = 56
_BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"), tuple: ("(", ")"), set: ("{", "}"), dict: ("{", "}"),
    frozenset: ("frozenset({", "})"), deque: ("deque([", "])"),
}  # fmt: skip


class Verbatim(str):
    """Text that is shown as it is, without quotes."""


def show(value: Any, limit: int = WIDTH) -> str:
    """Like `repr`, with sets in order, and with no call into a sandbox."""
    if type(value) not in _BRACKETS and not issubclass(type(value), tuple):
        return shorten(_atom(value, limit), limit)
    pieces, size = [], 0
    for piece in _pieces(value, limit, 0):
        pieces.append(piece)
        if (size := size + len(piece)) > limit:
            break
    return shorten("".join(pieces), limit)


def _pieces(value: Any, limit: int, depth: int) -> Iterator[str]:
    kind = type(value)
    base = kind if kind in _BRACKETS else tuple if issubclass(kind, tuple) else None
    if base is None:
        yield _atom(value, limit)
    elif not value or depth > 60:
        yield "..." if value else repr(base())
    else:
        yield _BRACKETS[base][0]
        values = iter(
            value.values() if base is dict else ()
        )  # Looking a key up could call into a sandbox.
        for position, item in enumerate(_ordered(value) if base in (set, frozenset) else value):
            yield ", " if position else ""
            yield from _pieces(item, limit, depth + 1)
            if base is dict:
                yield ": "
                yield from _pieces(next(values), limit, depth + 1)
        yield "," * (base is tuple and len(value) == 1) + _BRACKETS[base][1]


def _ordered(items: Collection[Any]) -> list[Any]:
    kinds = set(map(type, items))
    return sorted(items) if kinds in ({int}, {str}) else sorted(items, key=show)


def _atom(value: Any, limit: int) -> str:
    kind = type(value)
    if kind is Verbatim or (kind is int and value.bit_length() < 64):
        return str(value)
    if is_remote(value):
        return (
            f"<class {value.__name__}>" if isinstance(value, type) else f"<{kind.__name__} object>"
        )
    if kind in (str, bytes):
        return repr(value[:limit])
    if kind is int and value.bit_length() > 12_000:
        return f"<a number of about {round(value.bit_length() * math.log10(2)):,} digits>"
    if kind is float and not math.isfinite(value):
        return f"float('{value}')"
    try:
        return without_addresses(repr(value))
    except Exception:
        return f"<{kind.__name__} object>"


def without_addresses(text: str) -> str:
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)


def show_call(
    name: str, args: Sequence[Any], kwargs: dict[str, Any], limit: int = 2 * WIDTH
) -> str:
    shown = [
        *(show(arg, limit) for arg in args),
        *(f"{key}={show(arg, limit)}" for key, arg in kwargs.items()),
    ]
    return shorten(f"{name}({', '.join(shown)})", limit)


def side_by_side(expected: Any, actual: Any) -> tuple[str, str, int | None]:
    """Both as text, cut to the neighbourhood of their first difference, and its column if it is worth marking."""
    left, right = show(expected, 200_000), show(actual, 200_000)
    column = len(commonprefix([left, right]))
    if column > _WINDOW:
        start = column - _WINDOW // 2
        left, right, column = "..." + left[start:], "..." + right[start:], column - start + 3
    worth_marking = (
        left != right and type(expected) is type(actual) and max(len(left), len(right)) > 8
    )
    return shorten(left, WIDTH), shorten(right, WIDTH), column if worth_marking else None


def excerpt(output: str, lines: int = 8, width: int = 120) -> str:
    all_lines = output.rstrip().split("\n", 10_000) if output.strip() else []
    more = ["... and more"] if len(all_lines) > lines else []
    return "\n".join([*(shorten(line, width) for line in all_lines[:lines]), *more])


def shorten_lines(text: str) -> str:
    return excerpt(without_addresses(text), 6, WIDTH)


def draw(
    rows: Sequence[Sequence[object]],
    *,
    blame: Collection[Sequence[int]] = (),
    focus: Collection[Sequence[int]] = (),
    caption: str = "",
) -> str:
    """A grid as text, to pass as a failure's `picture`. Empty cells (0, None, "") are dots.

    `blame` and `focus` hold (row, column) pairs. A blamed cell is drawn as [Q], in red where there is colour, and one
    in focus as (Q).

        draw(board, blame=[(0, 0)], focus=[(2, 2)], caption="[Q] attacks the square")
    """
    marks = {tuple(cell): "()" for cell in focus} | {tuple(cell): "[]" for cell in blame}
    cells = [[shorten(str(cell or "."), 8) for cell in row[:24]] for row in rows[:24]]
    columns = max(map(len, cells), default=0)
    width = max([len(str(columns - 1)), *(len(cell) for row in cells for cell in row)])
    lines = ["   " + "".join(f" {number:>{width}} " for number in range(columns))]
    for r, row in enumerate(cells):
        lines.append(
            f"{r:>2} "
            + "".join(cell.rjust(width).join(marks.get((r, c), "  ")) for c, cell in enumerate(row))
        )
    return "\n".join(line.rstrip() for line in [*lines, caption]).rstrip()


def is_grid(value: Any) -> bool:
    """Whether a value is easier to read as a board."""
    if (
        type(value) is not list
        or not 3 <= len(value) <= 24
        or any(type(row) is not list for row in value)
    ):
        return False
    is_square = all(len(row) == len(value) for row in value)
    return is_square and all(
        cell is None or len(show(cell, 9)) < 5 for row in value for cell in row
    )
