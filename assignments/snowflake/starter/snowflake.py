import turtle


def koch(length, depth):
    """Draw a Koch curve that ends length ahead of the turtle."""


def snowflake(length, depth):
    """Draw three Koch curves round a triangle, clockwise."""


if __name__ == "__main__":
    turtle.speed(0)
    snowflake(240, 3)
    turtle.done()
