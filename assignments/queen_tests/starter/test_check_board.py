from eight_queens import check_board


def board(*queens):
    """A board with a queen on each of these squares, given as (row, column)."""
    return [["Q" if (row, col) in queens else 0 for col in range(8)] for row in range(8)]


def test_an_empty_board_is_safe():
    assert check_board(board(), 0, 0)
