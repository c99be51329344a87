# hint: Your first call sends the smaller discs to dest, where they are in the way. Send them to the spare peg.
from reference import *

def solve(k, src, dest, temp):
    if k:
        solve(k - 1, src, dest, temp)
        print(f"Move disc {k} from peg {src} to peg {dest}")
        solve(k - 1, temp, dest, src)
