from reference import *

count = 0

def fill(board, row):
    global count
    if row == len(board):
        count += 1
        return
    for board[row] in range(len(board)):
        if isSafe(board, row):
            fill(board, row + 1)

def count_queens(n):
    fill([0] * n, 0)
    return count
