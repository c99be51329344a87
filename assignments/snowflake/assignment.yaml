title: The Koch snowflake
files: [snowflake.py]
mutants_killed: 95
rubric:
  - name: koch
    points: 10
    calls: |
      koch(90, 0)
      koch(90, 1)
      koch(180, 2)
    hidden:
      calls: koch(243, 4)
    compare: [drawing]
    rules:
      koch: {require: [recursion]}
    hint: A curve of depth d is four curves of depth d - 1, with a turn between each two.
  - name: snowflake
    points: 5
    calls: |
      snowflake(90, 0)
      snowflake(180, 2)
    hidden:
      calls: snowflake(150, 3)
    compare: [drawing]
    hint: To go round a triangle, turn by its outer angle. koch must leave the turtle facing as it began.
