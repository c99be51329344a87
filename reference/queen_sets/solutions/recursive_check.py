from reference import *

def isSafe(col, queens, gap=1):
    if not queens:
        return True
    return queens[0] not in (col, col - gap, col + gap) and isSafe(col, queens[1:], gap + 1)
