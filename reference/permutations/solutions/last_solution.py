from reference import *

def first_queens(n, columns=()):
    if len(columns) == n:
        return list(columns)
    for column in reversed(range(n)):
        if all(abs(column - c) not in (0, len(columns) - r) for r, c in enumerate(columns)):
            if found := first_queens(n, (*columns, column)):
                return found
