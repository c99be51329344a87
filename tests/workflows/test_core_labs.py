"""The demo, and the drawings that eight_queens accepts."""

import runpy

import pytest
from helpers import ROOT, run

full_boards = runpy.run_path(str(ROOT / "assignments/eight_queens/drawings.py"))["full_boards"]
COLUMNS = (0, 6, 4, 7, 1, 3, 5, 2)
BOARD = [["Q" if c == q else 0 for c in range(8)] for q in COLUMNS]


def drawn(blank, between=" ", left="", right="", rule=""):
    lines = [
        left.format(r) + between.join(cell or blank for cell in row) + right
        for r, row in enumerate(BOARD)
    ]
    return rule + "".join(f"{line}\n{rule}" for line in lines)


@pytest.mark.parametrize(
    "text",
    [str(BOARD), "\n".join(map(str, BOARD)), drawn("0"), drawn(".", ""), drawn("_", "|", "|", "|"), drawn("*", "\t"),
     drawn(" ", " | ", "| ", " |", "+---" * 8 + "+\n"), drawn(" ", "|"), drawn(" ", "][", "[", "]"), drawn("0", left="{} "),
     drawn(" ", " ", "|", "|"), drawn(" ", " ", "| ", " |"), drawn(" ", "", "|", "|"), drawn(".", rule="\n"),
     "Solution 1 of the 8 Queens:\n0 1 2 3 4 5 6 7\n" + drawn(".") + "--------\n", drawn("*") + "********\n",
     "Q . . . . . . .\n" + ". . . . . . . .\n" * 7 + drawn(".")],
    ids=lambda _: "",
)  # fmt: skip
def test_every_usual_drawing_is_read(text):
    assert full_boards(f"{text}\n{text}", 8) == [set(enumerate(COLUMNS))] * 2


def test_the_demo_marks_the_attacking_queen(tmp_path):
    done = run("demo", cwd=tmp_path)
    assert done.returncode == 0
    assert "[Q] attacks the square" in done.stdout
    assert not list(tmp_path.iterdir())


def test_init_overwrites_nothing(bundled):
    assert run("init", bundled).returncode == 2
