# hint: Write solution.txt when there is no path, too.
from reference import *

def main():
    try:
        maze = open(input()).read()
    except OSError:
        return print("No such file")
    squares = list(maze)
    if not walk(squares, maze.index("\n") + 1, maze.index("S")):
        return print("no path")
    print("".join(squares))
    open("solution.txt", "w").write("".join(squares))
