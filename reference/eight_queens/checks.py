"""What the tests know about attacks. Kept with the reference: it is nearly `check_board`."""


def lines_of_attack(size):
    """Every row, column and diagonal, as a set of squares."""
    lines = {}
    for r in range(size):
        for c in range(size):
            for line in (("row", r), ("column", c), ("rising", r + c), ("falling", r - c)):
                lines.setdefault(line, set()).add((r, c))
    return list(lines.values())


def draw_square(chess_board, row, col):
    in_line = [
        square
        for line in lines_of_attack(len(chess_board))
        if (row, col) in line
        for square in line
    ]
    attackers = [(r, c) for r, c in in_line if chess_board[r][c]]
    caption = "[Q] attacks the square (.)" if attackers else "No queen attacks the square (.)"
    return {"rows": chess_board, "blame": attackers, "focus": [(row, col)], "caption": caption}
