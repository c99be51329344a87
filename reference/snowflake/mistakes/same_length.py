# hint: Your curve grows at each depth. Each of its four pieces is a third as long as the whole.
from reference import *

def koch(length, depth):
    if depth == 0:
        turtle.forward(length)
        return
    for turn in (60, -120, 60, 0):
        koch(length, depth - 1)
        turtle.left(turn)
