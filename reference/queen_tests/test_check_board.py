import pytest
from eight_queens import check_board


def board(*queens):
    return [["Q" if (row, col) in queens else 0 for col in range(8)] for row in range(8)]


@pytest.mark.parametrize("queen", [(3, 3), (2, 3), (4, 3), (3, 0), (7, 0)])
def test_an_attack(queen):
    assert not check_board(board(queen), 3, 4)


def test_a_knights_move_is_safe():
    assert check_board(board((1, 3)), 3, 4)


def test_the_board_is_left_alone():
    empty = board()
    check_board(empty, 3, 4)
    assert empty == board()
