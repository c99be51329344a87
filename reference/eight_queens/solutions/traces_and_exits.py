from reference import *

def place_queen(chess_board, column):
    print(f"Column {column}:")
    for squares in chess_board:
        print(*squares)
    if column == len(chess_board):
        exit()
    for row in range(len(chess_board)):
        if check_board(chess_board, row, column):
            chess_board[row][column] = "Q"
            place_queen(chess_board, column + 1)
            chess_board[row][column] = 0
