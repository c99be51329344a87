# hint: Your spikes point inwards. Go round the triangle clockwise, turning right.
from reference import *

def snowflake(length, depth):
    for _ in range(3):
        koch(length, depth)
        turtle.left(120)
