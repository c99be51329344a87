# Authors: Lou Haddad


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
    if column == len(chess_board):
        for row in chess_board:
            print(row)
        return True
    for row in range(len(chess_board)):
        if check_board(chessboard, row, column):
            chess_board[row][column] = "Q"
            if place_queen(chess_board, column + 1):
                return True
            chess_board[row][column] = 0
    return False
