# Authors: Bo Reed


def check_board(board, row, col):
    queens = [(r, c) for r in range(8) for c in range(8) if board[r][c] == "Q"]
    return not any(r == row or abs(r - row) == abs(c - col) for r, c in queens)


def show(board):
    for row in board:
        print("+---" * 8 + "+")
        print("| " + " | ".join("Q" if square else " " for square in row) + " |")
    print("+---" * 8 + "+")


def place_queen(board, column):
    if column == 8:
        show(board)
        return
    for row in range(8):
        if check_board(board, row, column):
            board[row][column] = "Q"
            place_queen(board, column + 1)
            board[row][column] = 0
