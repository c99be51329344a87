def draw_next_row(col, queens):
    columns, row = [*reversed(queens), col], len(queens)
    attackers = [(r, c) for r, c in enumerate(columns[:row]) if abs(col - c) in (0, row - r)]
    return {
        "rows": [["Q" * (c == column) for c in range(max(3, *columns) + 1)] for column in columns],
        "blame": attackers,
        "focus": [(row, col)],
        "caption": "[Q] attacks the new queen (Q)"
        if attackers
        else "Nothing attacks the new queen (Q)",
    }
