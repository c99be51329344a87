from reference import *

def fits(grid, r, c, digit):
    return all(digit not in (grid[r][i], grid[i][c], grid[r - r % 3 + i // 3][c - c % 3 + i % 3]) for i in range(9))

def solve(grid, cell=0):
    if cell == 81:
        return True
    r, c = divmod(cell, 9)
    if grid[r][c]:
        return solve(grid, cell + 1)
    for digit in range(9, 0, -1):
        if fits(grid, r, c, digit):
            grid[r][c] = digit
            if solve(grid, cell + 1):
                return True
            grid[r][c] = 0
    return False
