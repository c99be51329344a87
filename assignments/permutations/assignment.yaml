title: Permutations
files: [permute.py]
mutants_killed: 95
rubric:
  - name: permute
    points: 8
    tests: [test_permute.py::test_permute]
    hidden: {tests: [test_hidden.py::test_permute]}
    rules:
      permute: {require: [recursion], forbid: [import itertools]}
    hint: Swap each candidate into position curr, arrange the rest, and swap it back.
  - name: repeats
    points: 6
    tests: [test_permute.py::test_permute_unique]
    hidden: {tests: [test_hidden.py::test_permute_unique]}
    rules:
      permute_unique: {require: [recursion], forbid: [import itertools]}
    hint: Putting the same character in position curr a second time repeats every word that follows.
  - name: first_queens
    points: 6
    tests: [test_permute.py::test_first_queens]
    hidden: {tests: [test_hidden.py::test_first_queens]}
    hint: A permutation already keeps rows and columns apart. Only the diagonals are left to check.
