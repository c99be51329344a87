title: Eight queens
files: [eight_queens.py]
mutants_killed: 95
limits: {output_kb: 8192}  # room to print every partial board
setup: |
  def board(*rows):
      """A board with a queen in each of the first columns, in these rows."""
      return [["Q" if rows[c : c + 1] == (r,) else 0 for c in range(8)] for r in range(8)]

  def squares():
      """A board, and a square in its first empty column."""
      queens = lists(integers(0, 7), min_size=1, max_size=4, unique=True)
      return builds(lambda rows, row: (board(*rows), row, len(rows)), queens, integers(0, 7))
rubric:
  - name: check_board
    points: 8
    picture: draw_square
    calls: |
      check_board(board(), 0, 0)
      check_board(board(3), 3, 1)
      check_board(board(3), 5, 1)
      check_board(board(0, 5), 2, 2)
      check_board(board(6, 1), 4, 2)
      check_board(board(0, 4, 7), 5, 3)
    generate: check_board(*squares())
    examples: 40
    hidden:
      calls: |
        check_board(board(7, 3, 0, 2, 5, 1, 6), 4, 7)
        check_board(board(7, 2), 5, 2)
        check_board(board(7), 0, 1)
    hint: A queen attacks along its row, and along both diagonals.
  - name: place_queen
    points: 8
    tests: [test_queens.py::test_fills_the_board, test_queens.py::test_dead_end]
    hidden: {tests: [test_hidden.py]}
    stand_ins: [check_board]
    hint: Try each safe row of this column, go on to the next column, and take the queen back if that fails.
  - name: recursion
    points: 3
    rules:
      place_queen: {require: [recursion]}
    hint: Once one column has its queen, filling the others is the same problem, one column further on.
  - name: header
    points: 1
    rules:
      eight_queens.py: {require: [header]}
    hint: "Name the authors in the first line, like this: # Authors: Ada Quill"
  - name: any size
    points: 2
    bonus: true
    all_or_nothing: true
    tests: [test_queens.py::test_any_size]
    hint: Take the size from len(chess_board), in both functions. Sizes 2 and 3 have no solution.
  - name: findings
    points: 1
    bonus: true
    manual: true
    items:
      Says which sizes can be solved.: 0
      Some of the sizes are wrong.: -0.5
      No comment says which sizes can be solved.: -1
