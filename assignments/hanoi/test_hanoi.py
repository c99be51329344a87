import re

import pytest

from grader import fail, observe

PUZZLES = [(1, 1, 3, 2), (2, 1, 3, 2), (3, 2, 1, 3)]


def draw_pegs(pegs, blamed=None):
    lines = []
    for peg, discs in pegs.items():
        lines.append(
            f"peg {peg} |"
            + "".join(f"[{disc}]" if disc == blamed else f" {disc} " for disc in discs)
        )
    return "\n".join(lines)


def replay(function, k, src, dest, temp):
    """Make the printed moves, and stop at the first that breaks a rule."""
    pegs = {1: [], 2: [], 3: []} | {src: list(range(k, 0, -1))}
    numbered = [
        (line, re.findall(r"\d{1,9}", line)) for line in observe(function, k, src, dest, temp).lines
    ]
    moves = [(line, *map(int, numbers[-3:])) for line, numbers in numbered if len(numbers) >= 3]
    with_two = [line for line, numbers in numbered if len(numbers) == 2]
    if with_two and not moves:
        fail(
            "This line has two numbers, and a move needs three: the disc, and then the two pegs.",
            actual=with_two[0],
        )
    if not moves and numbered:
        fail(
            "No line has the three numbers of a move: the disc, and then the two pegs.",
            actual=numbered[0][0],
        )
    if not moves:
        fail("No move was printed. Print a line for each, with the disc and the two pegs.")
    for count, (line, disc, source, target) in enumerate(moves, 1):
        if source not in pegs or target not in pegs or pegs[source][-1:] != [disc]:
            fail(
                f"Move {count} needs a disc that is not on top of that peg.",
                actual=line,
                picture=draw_pegs(pegs, disc),
            )
        if pegs[target] and pegs[target][-1] < disc:
            fail(
                f"Move {count} puts a disc on a smaller one.",
                actual=line,
                picture=draw_pegs(pegs, disc),
            )
        pegs[target].append(pegs[source].pop())
    if len(pegs[dest]) < k:
        fail(f"After the last move, not every disc is on peg {dest}.", picture=draw_pegs(pegs))
    assert len(moves) == 2**k - 1, "The discs arrive, but in more moves than they need."


@pytest.mark.parametrize("puzzle", PUZZLES, ids=str)
def test_solve(student, puzzle):
    """The moves of solve."""
    replay(student.solve, *puzzle)


@pytest.mark.parametrize("puzzle", PUZZLES, ids=str)
def test_solve_iteratively(student, puzzle):
    """The moves of solve_iteratively."""
    replay(student.solve_iteratively, *puzzle)
