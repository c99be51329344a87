title: The towers of Hanoi
files: [hanoi.py]
mutants_killed: 95
rubric:
  - name: solve
    points: 10
    tests: [test_hanoi.py::test_solve]
    hidden: {tests: [test_hidden.py::test_solve]}
    rules:
      solve: {require: [recursion]}
    hint: Before the largest disc can move, where must all the others be?
  - name: iterative
    points: 3
    bonus: true
    tests: [test_hanoi.py::test_solve_iteratively]
    hidden: {tests: [test_hidden.py::test_solve_iteratively]}
    rules:
      solve_iteratively: {forbid: [recursion]}
    hint: Keep your own list of the jobs still to do, in place of the calls that Python would keep for you.
