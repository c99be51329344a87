from collections.abc import Iterator

import pytest
from drawings import full_boards

from grader import draw, fail, observe


def picture(queens, size, **marks):
    return draw(
        [["Q" if (r, c) in queens else 0 for c in range(size)] for r in range(size)], **marks
    )


def check(student, reference, rows, size=8, solvable=True):
    """Start with a queen in each of these rows, from the left, and check each full board given."""
    given = {(row, column) for column, row in enumerate(rows)}
    board = [["Q" if (r, c) in given else 0 for c in range(size)] for r in range(size)]
    lines = reference.lines_of_attack(size)
    call = observe(student.place_queen, board, len(rows))
    returned = list(call.result) if isinstance(call.result, Iterator) else call.result
    boards = [
        found
        for text in (call.output, str(returned), str(board))
        for found in full_boards(text, size)
    ]

    for queens in boards:
        for line in lines:
            if len(rivals := queens & line) > 1:
                fail(
                    "The marked queens attack each other.",
                    picture=picture(queens, size, blame=rivals),
                )
        if lost := given - queens:
            fail(
                "Your solution moved the queen that was given at the mark.",
                picture=picture(queens, size, focus=lost),
            )
    marks = {repr(square) for row in board for square in row} - {"0", "'Q'"}
    if solvable and not boards and marks:
        fail(f'Your code puts {min(marks)} on the board. A queen is "Q", and an empty square is 0.')
    if solvable and not boards and full_boards(call.output.replace("1", "Q"), size):
        fail('Your boards show a queen as 1. Mark it with "Q".')
    if solvable and not boards:
        fail("There is a solution from this board, but none was printed, returned or left on it.",
             picture=picture(given, size))  # fmt: skip


@pytest.mark.parametrize(
    "rows", [(), (3,), (2, 5, 1, 6, 0, 3, 7)], ids=["empty", "one given", "seven given"]
)
def test_fills_the_board(student, reference, rows):
    """Fills the board."""
    check(student, reference, rows)


def test_dead_end(student, reference):
    """Tells a dead end from a way through."""
    check(student, reference, (0, 2, 4), solvable=False)
    check(student, reference, (0, 5, 7))


@pytest.mark.parametrize("size", [2, 3, 4, 6])
def test_any_size(student, reference, size):
    """Works on a board of size."""
    check(student, reference, (), size, solvable=size > 3)
