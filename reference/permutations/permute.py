def permute(a, length, curr):
    """Print each arrangement of a[curr:], after a[:curr], and leave a as it was."""
    if curr == length:
        print("".join(a))
    for i in range(curr, length):
        a[curr], a[i] = a[i], a[curr]
        permute(a, length, curr + 1)
        a[curr], a[i] = a[i], a[curr]


def permute_unique(a, length, curr):
    """The same for characters that may repeat, with no line printed twice."""
    if curr == length:
        print("".join(a))
    for i in range(curr, length):
        if a[i] not in a[curr:i]:
            a[curr], a[i] = a[i], a[curr]
            permute_unique(a, length, curr + 1)
            a[curr], a[i] = a[i], a[curr]


def first_queens(n):
    """Return a list of columns that solves the n queens puzzle, or None."""
    from itertools import permutations

    for columns in permutations(range(n)):
        if all(
            abs(columns[r] - columns[above]) != r - above for r in range(n) for above in range(r)
        ):
            return list(columns)
    return None
