from reference import *

def moves(k, src, dest, temp):
    if k:
        yield from moves(k - 1, src, temp, dest)
        yield k, src, dest
        yield from moves(k - 1, temp, dest, src)

def solve(k, src, dest, temp):
    for number, (disc, a, b) in enumerate(moves(k, src, dest, temp), 1):
        print(f"Step {number}: disc {disc}, \033[1m{a} -> {b}\033[0m")
    print("Done!")
