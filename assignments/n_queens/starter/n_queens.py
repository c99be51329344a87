def isSafe(board, row):
    """Return whether the queen at board[row] is clear of those in earlier rows."""


def count_queens(n):
    """Return the number of ways to put n queens on an n by n board."""
