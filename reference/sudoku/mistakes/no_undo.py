# hint: When a digit leads nowhere, it stays in the grid. Put the 0 back before you return False.
from reference import *

def solve(grid):
    for r in range(9):
        for c in range(9):
            if grid[r][c] == 0:
                box = [grid[r // 3 * 3 + i][c // 3 * 3 + j] for i in range(3) for j in range(3)]
                for digit in range(1, 10):
                    if digit not in grid[r] + [row[c] for row in grid] + box:
                        grid[r][c] = digit
                        if solve(grid):
                            return True
                return False
    return True
