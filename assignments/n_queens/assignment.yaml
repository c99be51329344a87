title: N queens
files: [n_queens.py]
mutants_killed: 95
rubric:
  - name: isSafe
    points: 10
    picture: draw_row
    calls: |
      isSafe([0, 0, 0, 0], 0)
      isSafe([1, 3, 1, 0], 2)
      isSafe([0, 1, 0, 0], 1)
      isSafe([3, 0, 1, 0], 2)
      isSafe([2, 0, 0, 0], 1)
      isSafe([1, 3, 0, 2], 3)
      isSafe([3, 1, 3, 0], 3)
    generate: isSafe(lists(integers(0, 5), min_size=6, max_size=6), integers(0, 5))
    hidden:
      calls: |
        isSafe([3, 6, 2, 7, 1, 4, 0, 5], 7)
        isSafe([0, 4, 7, 3, 0, 0, 0, 0], 3)
    hint: Two queens share a diagonal when they are as many columns apart as they are rows apart.
  - name: count_queens
    points: 10
    calls: |
      count_queens(1)
      count_queens(2)
      count_queens(3)
      count_queens(4)
      count_queens(5)
      count_queens(6)
    hidden:
      calls: |
        count_queens(7)
        count_queens(8)
    rules:
      count_queens: {require: [recursion]}
    stand_ins: [isSafe]
    hint: For each safe column of one row, add up the ways to fill the rows after it.
