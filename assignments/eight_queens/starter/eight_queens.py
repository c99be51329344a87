# Authors:


def check_board(chess_board, row, col):
    """Return True if no queen attacks the square, and False otherwise."""


def place_queen(chess_board, column):
    """Fill the columns from this one on with queens that don't attack each other."""
