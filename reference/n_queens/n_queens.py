def isSafe(board, row):
    """Return whether the queen at board[row] is clear of those in earlier rows."""
    return all(abs(board[row] - board[earlier]) not in (0, row - earlier) for earlier in range(row))


def count_queens(n):
    """Return the number of ways to put n queens on an n by n board."""
    board = [None] * n

    def ways_from(row):
        if row == n:
            return 1
        ways = 0
        for column in range(n):
            board[row] = column
            if isSafe(board, row):
                ways += ways_from(row + 1)
        return ways

    return ways_from(0)
