# hint: Is there a test with a queen in the same row?
def check_board(chess_board, row, col):
    for r, squares in enumerate(chess_board):
        for c, square in enumerate(squares):
            if square == "Q" and abs(r - row) == col - c:
                return False
    return True
