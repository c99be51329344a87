def all_queens(n):
    boards = [[]]
    for row in range(n):
        boards = [
            [*board, column]
            for board in boards
            for column in range(n)
            if all(abs(column - c) not in (0, row - r) for r, c in enumerate(board))
        ]
    return boards
