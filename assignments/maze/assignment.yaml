title: The maze
files: [maze.py]
mutants_killed: 95
rubric:
  - name: path
    points: 10
    runs:  # A maze with one path has one answer. The others need a test of their own.
      - {name: a corridor, typed: [maze.txt], files: {maze.txt: "#####\n#S E#\n#####\n"}}
      - &dead_ends
        name: dead ends
        typed: [maze.txt]
        files:
          maze.txt: |
            #######
            ## ## #
            # S   #
            ## ##E#
            #######
      - &walled_off
        name: walled off
        typed: [maze.txt]
        files: {maze.txt: "######\n#S #E#\n######\n"}
    match: contains
    compare: [output]
    tests: [test_maze.py::test_prints_either_path]
    hidden: {tests: [test_hidden.py]}
    hint: Mark a square when you step on it, and clear the mark if every way on from it is a dead end.
  - name: solution.txt
    points: 4
    runs:
      - {<<: *dead_ends, name: the file for dead ends}
      - {<<: *walled_off, name: the file when walled off}
    match: contains
    compare: [files]
    hint: Build the answer as one string. Then print it, and write it too.
  - name: missing file
    points: 2
    tests: [test_maze.py::test_missing_file]
    hint: open() raises FileNotFoundError, which try and except can catch.
