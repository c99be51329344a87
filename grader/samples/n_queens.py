def isSafe(board, row):
    for earlier in range(row):
        if board[earlier] == board[row] or board[row] - board[earlier] == row - earlier:
            return False
    return True


def count_queens(n, board=()):
    if len(board) == n:
        return 1
    tries = [[*board, column] for column in range(n)]
    return sum(count_queens(n, longer) for longer in tries if isSafe(longer, len(board)))
