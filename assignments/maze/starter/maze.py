"""Reads a maze from a file, and draws a path from S to E."""

name = input("Maze file: ")
