# hint: You read the tuple from the oldest row. Its first item is the newest row, next to the new queen.
from reference import *

def isSafe(col, queens):
    return all(abs(col - other) not in (0, gap) for gap, other in enumerate(reversed(queens), 1))
