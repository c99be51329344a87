title: N queens, in Java (needs a JDK)
files: [Queens.java]
mutants_killed: 90
rubric:
  - name: isSafe
    points: 10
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
  - name: countQueens
    points: 10
    calls: |
      countQueens(1)
      countQueens(2)
      countQueens(4)
      countQueens(5)
      countQueens(6)
    hidden:
      calls: |
        countQueens(7)
        countQueens(8)
    rules:
      countQueens: {require: [recursion]}
    hint: For each safe column of one row, add up the ways to fill the rows after it.
