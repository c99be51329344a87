# hint: When a queen leads to a dead end, it stays on the board. Take it off before you try the next row.
from reference import *

def place_queen(chess_board, column):
    if column == len(chess_board):
        return True
    for row in range(len(chess_board)):
        if check_board(chess_board, row, column):
            chess_board[row][column] = "Q"
            if place_queen(chess_board, column + 1):
                return True
    return False
