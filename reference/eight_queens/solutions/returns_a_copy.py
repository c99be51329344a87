from reference import *

def place_queen(chess_board, column):
    if column == len(chess_board):
        return chess_board
    for row in reversed(range(len(chess_board))):
        if check_board(chess_board, row, column):
            copy = [squares[:] for squares in chess_board]
            copy[row][column] = "Q"
            if solved := place_queen(copy, column + 1):
                return solved
