def isSafe(col, queens):
    """Return whether a queen fits in this column of the next row."""
    return all(abs(col - other) not in (0, distance) for distance, other in enumerate(queens, 1))


def queens(n):
    """Return the set of all solutions on an n by n board, each with its newest row first."""

    def fill(rows):
        if rows == 0:
            return {()}
        return {(col, *rest) for rest in fill(rows - 1) for col in range(n) if isSafe(col, rest)}

    return fill(n)


def show(queens):
    """Return a solution as a string, with the oldest row on top."""
    return "\n".join(
        "".join("X" if col == queen else "*" for col in range(len(queens)))
        for queen in queens[::-1]
    )
