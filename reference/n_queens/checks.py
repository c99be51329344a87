def draw_row(board, row):
    """The board down to this row, with the queens that attack its queen marked."""
    attackers = [(r, c) for r, c in enumerate(board[:row]) if abs(board[row] - c) in (0, row - r)]
    return {
        "rows": [["Q" * (c == column) for c in range(len(board))] for column in board[: row + 1]],
        "blame": attackers,
        "focus": [(row, board[row])],
        "caption": "[Q] attacks (Q)" if attackers else "No earlier queen attacks (Q)",
    }
