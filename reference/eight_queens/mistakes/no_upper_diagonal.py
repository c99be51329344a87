# hint: You check the lower diagonal, but not the upper one.
from reference import *

def check_board(chess_board, row, col):
    rows = range(row, len(chess_board))
    return not any(chess_board[r][c] == "Q" for r in rows for c in range(col) if r - row in (0, col - c))
