from reference import *

def place_queen(chess_board, column):
    if column == 8:
        for row in chess_board:
            print("| " + " | ".join(square or " " for square in row) + " |")
        return
    for row in range(8):
        if check_board(chess_board, row, column):
            chess_board[row][column] = "Q"
            place_queen(chess_board, column + 1)
            chess_board[row][column] = 0
