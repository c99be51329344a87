"""Reads a maze from a file, and draws a path from S to E."""


def walk(squares, width, here):
    """Draw a path from this square on, and return whether there is one."""
    for onward in (here - width, here + width, here - 1, here + 1):
        if squares[onward] == "E":
            return True
        if squares[onward] == " ":
            squares[onward] = "."
            if walk(squares, width, onward):
                return True
            squares[onward] = " "
    return False


def main():
    try:
        with open(input("Maze file: ")) as file:
            maze = file.read()
    except FileNotFoundError:
        print("There is no such file.")
        return
    squares = list(maze)
    answer = "".join(squares) if walk(squares, maze.index("\n") + 1, maze.index("S")) else "no path"
    print(answer)
    with open("solution.txt", "w") as file:
        file.write(answer)


if __name__ == "__main__":
    main()
