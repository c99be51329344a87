title: Pair
files: [lab.py]
rubric:
  - name: area
    points: 6
    calls: |
      area(2, 3)
      area(2, 2)
    generate: area(integers(0, 9), integers(0, 9))
    examples: 3
    rules: {area: {forbid: [loop]}}
  - name: shout
    points: 4
    calls: shout("hi")
  - {name: more, points: 2, tests: test_lab.py, hidden: {calls: 'area(7, 7)'}}
  - {name: style, points: 3, manual: true}
due: 2026-09-14
