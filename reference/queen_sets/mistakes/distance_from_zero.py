# hint: The newest queen is one row away from the new one, not zero.
from reference import *

def isSafe(col, queens):
    return all(abs(col - other) not in (0, gap) for gap, other in enumerate(queens))
