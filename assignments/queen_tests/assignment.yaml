title: Testing check_board
files: [test_check_board.py]
rubric:
  - name: your tests
    points: 12
    student_tests: {file: test_check_board.py, of: eight_queens.py}
