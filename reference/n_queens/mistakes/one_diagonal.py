# hint: You check the diagonal that runs down to the right, but not the one that runs down to the left.
from reference import *

def isSafe(board, row):
    return all(board[row] - board[r] not in (0, row - r) for r in range(row))
