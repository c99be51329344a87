import pytest
from test_hanoi import replay

PUZZLES = [(4, 3, 2, 1), (9, 1, 2, 3)]


@pytest.mark.parametrize("puzzle", PUZZLES, ids=str)
def test_solve(student, puzzle):
    replay(student.solve, *puzzle)


@pytest.mark.parametrize("puzzle", PUZZLES, ids=str)
def test_solve_iteratively(student, puzzle):
    replay(student.solve_iteratively, *puzzle)
