# hint: Dots stay behind in the dead ends. Clear a square when no way on from it works.
from reference import *

def walk(squares, width, here):
    for onward in (here + width, here - width, here - 1, here + 1):
        if squares[onward] == "E":
            return True
        if squares[onward] == " ":
            squares[onward] = "."
            if walk(squares, width, onward):
                return True
    return False
