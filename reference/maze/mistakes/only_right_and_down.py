# hint: A path may have to go up or left as well.
from reference import *

def walk(squares, width, here):
    for onward in (here + width, here + 1):
        if squares[onward] == "E":
            return True
        if squares[onward] == " ":
            squares[onward] = "."
            if walk(squares, width, onward):
                return True
            squares[onward] = " "
    return False
