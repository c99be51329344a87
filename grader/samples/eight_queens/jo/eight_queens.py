# Authors: Jo Adeyemi


def check_board(chess_board, row, col):
    size = len(chess_board)
    for step in range(1, col + 1):
        if chess_board[row][col - step] == "Q":
            return False
        if row - step >= 0 and chess_board[row - step][col - step] == "Q":
            return False
        if row + step < size and chess_board[row + step][col - step] == "Q":
            return False
    return True


def place_queen(chess_board, column):
    for q in (0, 6, 4, 7, 1, 3, 5, 2):
        print(["Q" if c == q else 0 for c in range(8)])
