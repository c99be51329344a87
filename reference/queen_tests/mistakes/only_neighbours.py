# hint: How far away are the queens in your tests?
def check_board(chess_board, row, col):
    for r, squares in enumerate(chess_board):
        for c, square in enumerate(squares):
            if square == "Q" and abs(r - row) in (0, col - c) and col - c == 1:
                return False
    return True
