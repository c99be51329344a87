title: The towers of Hanoi, in C (needs gcc)
files: [hanoi.c]
mutants_killed: 90
rubric:
  - name: count_moves
    points: 3
    calls: |
      count_moves(0)
      count_moves(1)
      count_moves(3)
      count_moves(40)
    generate: count_moves(integers(0, 60))
    examples: 10
    hint: A tower takes two moves of the tower above its largest disc, and one more.
  - name: hanoi
    points: 10
    calls: |
      hanoi(0, 'A', 'C', 'B')
      hanoi(1, 'A', 'C', 'B')
      hanoi(2, 'A', 'C', 'B')
      hanoi(3, 'B', 'A', 'C')
    hidden:
      calls: hanoi(7, 'X', 'Y', 'Z')
    rules:
      hanoi: {require: [recursion]}
    hint: Before the largest disc can move, where must all the others be?
  - name: program
    points: 2
    runs:
      - typed: [2]
      - typed: [-1, 1]
      - typed: [0]
    hint: Ask again while the number is below 0. Then print the moves, and last their number.
