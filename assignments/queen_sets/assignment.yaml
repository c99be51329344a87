title: Queens, the functional way
files: [queen_sets.py]
mutants_killed: 95
setup: |
  def rows(drawing):
      return ["".join(line.split()) for line in drawing.splitlines() if line.strip()]
rubric:
  - name: isSafe
    points: 6
    picture: draw_next_row
    calls: |
      isSafe(0, ())
      isSafe(1, (0,))
      isSafe(2, (0, 3, 1))
      isSafe(1, (3, 1))
    generate: isSafe(integers(0, 5), lists(integers(0, 5), max_size=5, unique=True).map(tuple))
    hint: queens[0] is one row away from the new queen, queens[1] is two rows away, and so on.
  - name: queens
    points: 10
    calls: |
      queens(0)
      queens(1)
      queens(3)
      queens(4)
    hidden:
      calls: |
        queens(5)
        queens(6)
    stand_ins: [isSafe]
    hint: Given every way to fill k - 1 rows, how do you get every way to fill k?
  - name: show
    points: 4
    calls: |
      rows(show((0,)))
      rows(show((2, 0, 3, 1)))
    hidden:
      calls: rows(show((4, 2, 0, 3, 1)))
    hint: The tuple has the newest row first, and the drawing has the oldest first.
