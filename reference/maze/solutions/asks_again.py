from reference import *
import os

def main():
    while not os.path.exists(name := input("File, please: ")):
        print("Try again.")
    maze = open(name).read()
    squares = list(maze)
    answer = "".join(squares) if walk(squares, maze.index("\n") + 1, maze.index("S")) else "There is no path"
    print(answer)
    print(answer, file=open("solution.txt", "w"))
    input("Press Enter to quit.")
