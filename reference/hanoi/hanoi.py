def solve(k, src, dest, temp):
    """Print the moves that take k discs from peg src to peg dest."""
    if k:
        solve(k - 1, src, temp, dest)
        print(f"Move disc {k} from peg {src} to peg {dest}")
        solve(k - 1, temp, dest, src)


def solve_iteratively(k, src, dest, temp):
    """Bonus: the same, without recursion."""
    waiting = []
    while k or waiting:
        while k:
            waiting.append((k, src, dest, temp))
            k, dest, temp = k - 1, temp, dest
        k, src, dest, temp = waiting.pop()
        print(f"Move disc {k} from peg {src} to peg {dest}")
        k, src, temp = k - 1, temp, src
