title: The maze
files: [maze.py]
mutants_killed: 95
rubric:
  - name: path
    points: 10
    tests: [test_maze.py::test_prints_the_answer]
    hidden: {tests: [test_hidden.py]}
    hint: Mark a square when you step on it, and clear the mark if every way on from it is a dead end.
  - name: solution.txt
    points: 4
    tests: [test_maze.py::test_saves_the_answer]
    hint: Build the answer as one string. Then print it, and write it too.
  - name: missing file
    points: 2
    tests: [test_maze.py::test_missing_file]
    hint: open() raises FileNotFoundError, which try and except can catch.
