def solve(k, src, dest, temp):
    """Print the moves that take k discs from peg src to peg dest."""


def solve_iteratively(k, src, dest, temp):
    """Bonus: the same, without recursion."""
