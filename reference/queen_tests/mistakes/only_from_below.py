# hint: A queen may stand higher on the board than the square, or lower. Do you try both?
def check_board(chess_board, row, col):
    for r, squares in enumerate(chess_board):
        for c, square in enumerate(squares):
            if square == "Q" and r - row in (0, col - c):
                return False
    return True
