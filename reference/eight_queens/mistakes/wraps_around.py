# hint: Above the top row your index turns negative, and Python then counts from the bottom. Stop at row 0.
from reference import *

def check_board(chess_board, row, col):
    for step in range(1, col + 1):
        for r in (row, row - step, row + step):
            if r < len(chess_board) and chess_board[r][col - step] == "Q":
                return False
    return True
