from grader import fail, run_program

TWO_WAYS = "#####\n#E  #\n# # #\n#  S#\n#####\n"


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


def test_prints_either_path(student, reference):
    """Prints one of two paths."""
    check(reference, TWO_WAYS, "\n".join(solve(student, TWO_WAYS).lines), "the output")


def test_missing_file(student):
    """Says that a file doesn't exist."""
    run = run_program(student, typed=["nowhere.txt", "maze.txt"], files={"maze.txt": TWO_WAYS})
    assert run.transcript.partition("«nowhere.txt»")[2].strip(), "The program printed no message."
