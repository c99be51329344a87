# hint: After the largest disc has moved, the others are on the spare peg. Your second call takes them from src.
from reference import *

def solve(k, src, dest, temp):
    if k:
        solve(k - 1, src, temp, dest)
        print(f"Move disc {k} from peg {src} to peg {dest}")
        solve(k - 1, src, dest, temp)
