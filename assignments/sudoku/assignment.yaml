title: Sudoku
files: [sudoku.py]
mutants_killed: 95
setup: |
  def row(digits):
      return [int(digit) for digit in digits]

  def digits_in(text):
      return [character for character in text if character in "123456789"]
rubric:
  - name: Node
    points: 8
    calls: |
      Node([1, 2, 3])
      Node([0] * 10)
      Node([1, 0, 3, 0, 5, 6, 7, 8, 9]).cells
      Node([1, 0, 3, 0, 5, 6, 7, 8, 9]).find_spot_for(4)
      Node([1, 2, 3, 4, 5, 6, 7, 8, 9]).find_spot_for(4)
      node = Node([0] * 9); node.find_spot_for(4); node.cells
      sorted(child.cells for child in Node([1, 0, 0, 0, 0, 0, 0, 0, 0]).children())
      [Node([1, 2, 3, 4, 5, 6, 7, 8, last]).is_goal() for last in (9, 0, 8)]
      [Node([0] * 9) == Node([0] * 9), Node([0] * 9) == Node([1] * 9)]
      digits_in(str(Node([9, 0, 3, 0, 5, 6, 7, 8, 1])))
    generate: Node(lists(integers(0, 9), min_size=9, max_size=9)).find_spot_for(integers(1, 9))
    hidden:
      calls: |
        sorted(child.cells for child in Node(row("987650321")).children())
        list(Node(row("112345678")).children())
    hint: A node never changes. Copy its cells before you fill a gap.
  - name: search
    points: 6
    tests: [test_sudoku.py::test_search]
    hint: Keep a list of nodes to visit. The two searches differ only in the end that they take the next one from.
  - name: solve
    points: 6
    tests: [test_sudoku.py::test_solve, test_sudoku.py::test_no_solution]
    hidden: {tests: [test_hidden.py]}
    hint: When no digit works further on, empty the cell again before you return.
