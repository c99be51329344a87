DIGITS = set(range(1, 10))


class Node:
    """One row of nine cells, with 0 for an empty one."""

    def __init__(self, cells):
        if len(cells) != 9:
            raise ValueError("a row has nine cells")
        self.cells = list(cells)

    def find_spot_for(self, value):
        if 0 not in self.cells:
            return []
        cells = self.cells.copy()
        cells[cells.index(0)] = value
        return cells

    def children(self):
        return [
            Node(self.find_spot_for(digit)) for digit in DIGITS - set(self.cells) if 0 in self.cells
        ]

    def is_goal(self):
        return set(self.cells) == DIGITS

    def __eq__(self, other):
        return self.cells == other.cells

    def __str__(self):
        return str(self.cells)


def depth_first(node):
    if node.is_goal():
        return node
    return next(filter(None, map(depth_first, node.children())), None)


def breadth_first(node):
    queue = [node]
    for visited in queue:
        if visited.is_goal():
            return visited
        queue += visited.children()
    return None


def solve(grid):
    gaps = [(r, c) for r, row in enumerate(grid) for c, digit in enumerate(row) if not digit]
    if not gaps:
        return True
    r, c = min(gaps)
    box = {grid[r // 3 * 3 + i][c // 3 * 3 + j] for i in range(3) for j in range(3)}
    for digit in DIGITS - set(grid[r]) - {row[c] for row in grid} - box:
        grid[r][c] = digit
        if solve(grid):
            return True
    grid[r][c] = 0
    return False
