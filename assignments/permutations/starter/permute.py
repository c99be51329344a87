def permute(a, length, curr):
    """Print each arrangement of a[curr:], after a[:curr], and leave a as it was."""


def permute_unique(a, length, curr):
    """The same for characters that may repeat, with no line printed twice."""


def first_queens(n):
    """Return a list of columns that solves the n queens puzzle, or None."""
