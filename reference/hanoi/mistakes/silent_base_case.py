# hint: Your base case stops at one disc without moving it.
from reference import *

def solve(k, src, dest, temp):
    if k > 1:
        solve(k - 1, src, temp, dest)
        print(f"Move disc {k} from peg {src} to peg {dest}")
        solve(k - 1, temp, dest, src)
