def isSafe(col, queens):
    """Return whether a queen fits in this column of the next row."""


def queens(n):
    """Return the set of all solutions on an n by n board, each with its newest row first."""


def show(queens):
    """Return a solution as a string, with the oldest row on top."""
