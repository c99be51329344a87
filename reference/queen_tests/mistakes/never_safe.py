# hint: Some squares are safe, though there are queens on the board. Do you try one?
def check_board(chess_board, row, col):
    for r, squares in enumerate(chess_board):
        for c, square in enumerate(squares):
            if square == "Q" and c < col:
                return False
    return True
