import pytest

from grader import fail, run_program

MAZES = {
    "corridor": "#####\n#S E#\n#####\n",
    "dead ends": "#######\n## ## #\n# S   #\n## ##E#\n#######\n",
    "two ways": "#####\n#E  #\n# # #\n#  S#\n#####\n",
    "walled off": "######\n#S #E#\n######\n",
}


def solve(student, maze):
    return run_program(student, typed=["maze.txt"], files={"maze.txt": maze})


def check(reference, maze, text, where):
    """Look in the text for the maze with one of its paths drawn in."""
    drawings = reference.every_drawing(maze)
    text = "\n".join(line.strip() for line in text.splitlines())
    if not drawings and "no path" not in text.lower():
        fail(f"This maze has no path, so {where} should say 'no path'.", picture=maze)
    if drawings and not any(drawing in text for drawing in drawings):
        fail(
            f"{where.capitalize()} should show the maze with dots on one path from S to E, "
            "and nowhere else.",
            picture=f"The maze:\n{maze}Yours:\n{text[:1000] or '(nothing)'}",
        )


@pytest.mark.parametrize("name", MAZES)
def test_prints_the_answer(student, reference, name):
    """Prints the answer."""
    check(reference, MAZES[name], "\n".join(solve(student, MAZES[name]).lines), "the output")


@pytest.mark.parametrize("name", ["dead ends", "walled off"])
def test_saves_the_answer(student, reference, name):
    """Writes the answer."""
    files = solve(student, MAZES[name]).files
    assert "solution.txt" in files, "The program wrote no file named solution.txt."
    check(reference, MAZES[name], files["solution.txt"], "the file")


def test_missing_file(student):
    """Says that a file doesn't exist."""
    run = run_program(
        student, typed=["nowhere.txt", "maze.txt"], files={"maze.txt": MAZES["corridor"]}
    )
    assert run.transcript.partition("«nowhere.txt»")[2].strip(), "The program printed no message."
