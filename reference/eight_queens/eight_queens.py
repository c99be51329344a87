# Authors: the course staff


def check_board(chess_board, row, col):
    """Return True if no queen attacks the square, and False otherwise."""
    for r, squares in enumerate(chess_board):
        for c, square in enumerate(squares):
            if square == "Q" and abs(r - row) in (0, col - c):
                return False
    return True


def place_queen(chess_board, column):
    """Fill the columns from this one on with queens that don't attack each other."""
    if column == len(chess_board):
        return True
    for row in range(len(chess_board)):
        if check_board(chess_board, row, column):
            chess_board[row][column] = "Q"
            if place_queen(chess_board, column + 1):
                return True
            chess_board[row][column] = 0
    return False
