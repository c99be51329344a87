# hint: What does the handout say about the board after the call?
def check_board(chess_board, row, col):
    for r, squares in enumerate(chess_board):
        for c, square in enumerate(squares):
            if square == "Q" and abs(r - row) in (0, col - c):
                return False
    chess_board[row][col] = "Q"
    return True
