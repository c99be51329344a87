from reference import *

def queens(n):
    partial = [()]
    for _ in range(n):
        partial = [(col,) + rest for rest in partial for col in range(n) if isSafe(col, rest)]
    return set(partial)

def show(queens):
    text = ""
    for queen in queens:
        text = " *" * queen + " X" + " *" * (len(queens) - queen - 1) + "\n" + text
    return text
