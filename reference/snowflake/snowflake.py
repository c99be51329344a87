import turtle


def koch(length, depth):
    """Draw a Koch curve that ends length ahead of the turtle."""
    if depth == 0:
        turtle.forward(length)
        return
    for turn in (60, -120, 60):
        koch(length / 3, depth - 1)
        turtle.left(turn)
    koch(length / 3, depth - 1)


def snowflake(length, depth):
    """Draw three Koch curves round a triangle, clockwise."""
    for _ in range(3):
        koch(length, depth)
        turtle.right(120)
