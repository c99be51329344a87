# hint: You return at the first solution. Add up the solutions from every column.
from reference import *

def count_queens(n, board=()):
    if len(board) == n:
        return 1
    for column in range(n):
        if isSafe([*board, column], len(board)) and count_queens(n, (*board, column)):
            return 1
    return 0
