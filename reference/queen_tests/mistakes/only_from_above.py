# hint: Two diagonals lead to a square from the left. Do you try both?
def check_board(chess_board, row, col):
    for r, squares in enumerate(chess_board):
        for c, square in enumerate(squares):
            if square == "Q" and row - r in (0, col - c):
                return False
    return True
