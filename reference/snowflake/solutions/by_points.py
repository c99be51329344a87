from turtle import Screen, Turtle, Vec2D

pen = Turtle()
pen.color("steel blue")

def between(start, end, depth):
    if depth < 1:
        pen.goto(end)
    else:
        third = (end - start) * (1 / 3)
        spots = [start, start + third, start + third + third.rotate(60), end - third, end]
        for one, other in zip(spots, spots[1:]):
            between(one, other, depth - 1)

def koch(length, depth):
    between(Vec2D(0, 0), Vec2D(length, 0), depth)

def snowflake(length, depth):
    corners = [Vec2D(0, 0), Vec2D(length, 0), Vec2D(length, 0).rotate(-60)]
    for side in range(3):
        between(corners[side], corners[(side + 1) % 3], depth)

snowflake(200, 2)
Screen().exitonclick()
