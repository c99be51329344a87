# hint: You also look at the rows after this one. They hold leftovers, so stop at row.
from reference import *

def isSafe(board, row):
    return all(abs(board[row] - c) not in (0, abs(row - r)) for r, c in enumerate(board) if r != row)
