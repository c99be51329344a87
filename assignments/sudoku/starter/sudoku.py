class Node:
    """One row of nine cells, with 0 for an empty one."""

    def __init__(self, cells):
        """Raise ValueError unless there are nine cells."""

    def find_spot_for(self, value):
        """Return the cells with the value in the first gap, or [] if there is none."""

    def children(self):
        """Return a node for each digit that could go in the first gap."""

    def is_goal(self):
        """Return whether the row has every digit from 1 to 9."""


def depth_first(node):
    """Return a goal below the node, or None."""


def breadth_first(node):
    """Return a goal below the node, or None."""


def solve(grid):
    """Fill the 9 by 9 grid in place, and return whether that could be done."""
