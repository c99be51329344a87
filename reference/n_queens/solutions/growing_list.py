def isSafe(board, row):
    for r in range(row):
        if board[r] == board[row] or abs(board[r] - board[row]) == row - r:
            return False
    return True

def count_queens(n, board=()):
    if len(board) == n:
        return 1
    return sum(count_queens(n, (*board, c)) for c in range(n) if isSafe((*board, c), len(board)))
