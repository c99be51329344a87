# hint: You check the upper diagonal, but not the lower one.
from reference import *

def check_board(chess_board, row, col):
    return not any(chess_board[r][c] == "Q" for r in range(row + 1) for c in range(col) if row - r in (0, col - c))
