def every_drawing(maze):
    """The maze with each of its paths drawn in."""
    width = maze.index("\n") + 1

    def onward(drawing, here):
        for step in (here - width, here + width, here - 1, here + 1):
            if drawing[step] == "E":
                yield drawing.strip()
            elif drawing[step] == " ":
                yield from onward(f"{drawing[:step]}.{drawing[step + 1 :]}", step)

    return sorted(set(onward(maze, maze.index("S"))))
