"""Finds the board in a value's text, so that it can be drawn and not spelled out."""

from __future__ import annotations

import ast

_MOST_CELLS_A_SIDE = 16
_WIDEST_CELL = 5
_LONGEST_TEXT = 4000

Board = list[list[object]]


def board_in(text: str) -> Board | None:
    """A board is at least two rows of the same length, of short values."""
    if not text.startswith(("[[", "((", "[(", "([")) or len(text) > _LONGEST_TEXT:
        return None
    try:
        rows = [list(row) for row in ast.literal_eval(text) if isinstance(row, list | tuple)]
        is_whole = len(rows) == len(ast.literal_eval(text))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    widths = {len(row) for row in rows}
    if not is_whole or len(widths) != 1:
        return None
    fits = all(2 <= size <= _MOST_CELLS_A_SIDE for size in (len(rows), *widths))
    is_plain = all(_is_a_cell(cell) for row in rows for cell in row)
    is_a_list_of_pairs = widths == {2} and text.startswith(("[(", "(("))
    return rows if fits and is_plain and not is_a_list_of_pairs else None


def _is_a_cell(value: object) -> bool:
    return isinstance(value, int | str | None) and len(str(value)) <= _WIDEST_CELL


def changed_cells(old: Board | None, new: Board | None) -> list[tuple[int, int]] | None:
    """None unless they are boards of one size."""
    if not old or not new or (len(old), len(old[0])) != (len(new), len(new[0])):
        return None
    return [(r, c) for r, row in enumerate(new) for c, cell in enumerate(row) if cell != old[r][c]]
