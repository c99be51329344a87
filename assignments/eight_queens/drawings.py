"""Finds the boards in a text, however they were drawn."""

import re

BLANK = "0._*·-"


def full_boards(text, size):
    """Each board that has a queen for every column, as a set of (row, column)."""
    boards = []
    for rows in _runs_of_rows(text.replace("│", "|"), size):
        if len(rows) % size:  # A rule between two boards was taken for an empty row.
            rows = [row for row in rows if "Q" in row]
        for top in range(0, len(rows) - size + 1, size):
            boards.append(
                {(r, c) for r in range(size) for c in range(size) if rows[top + r][c] == "Q"}
            )
    return [queens for queens in boards if len(queens) >= size]


def _runs_of_rows(text, size):
    """Words separate one run from the next; borders and blank lines don't."""
    runs = [[]]
    for line in text.splitlines():
        if rows := _rows(line, size):
            runs[-1] += rows
        elif re.search(r"[a-z]", line):
            runs.append([])
    in_use = {cell for run in runs for row in run if "Q" in row for cell in row}
    return [[row for row in run if in_use.issuperset(row)] for run in runs]


def _rows(line, size):
    line = re.sub(r"['\"]|\x1b\[[\d;]*m", "", line)
    listed = [
        re.split(r"\s*,\s*|\s+", inner.strip())
        for inner in re.findall(r"[\[(]([^][()]*)[])]", line)
    ]
    fenced = [cell.strip() for cell in line.split("|")]
    boxed = [cell.strip() for cell in re.findall(r"\[([^][]*)]", line)]
    bare = re.sub(r"[\s,|]", "", line)
    labelled = re.fullmatch(rf"(?:(?i:row)?\d+[:)]?)?([Q{BLANK}]{{{size}}})[1-9]?", bare)
    framed = []
    if len(fenced) == 3:  # Blanks inside a frame.
        inner = line.split("|")[1]
        framed = [
            inner[n * len(inner) // size : (n + 1) * len(inner) // size].strip()
            for n in range(size)
        ]
        if len(inner) % size and "Q" in inner:
            framed = [""] * size
            framed[min(size - 1, inner.index("Q") // round(len(inner) / size))] = inner.strip()
    for candidates in (
        listed,
        [fenced[1:-1]],
        [fenced],
        [boxed],
        [list(labelled[1])] if labelled else [],
        [framed],
    ):
        if rows := [
            row
            for row in candidates
            if len(row) == size and all(c in ("Q", "", *BLANK) for c in row)
        ]:
            return rows
    return []
