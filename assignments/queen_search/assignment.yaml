title: Measuring the search (needs pandas, matplotlib)
files: [queen_search.ipynb]
mutants_killed: 95
rubric:
  - name: search
    points: 8
    calls: |
      search(1)
      search(2)
      search(4)
    hidden:
      calls: search(7)
    rules:
      search: {require: [recursion]}
    hint: Each call stands for one board. Count that one, and add what the calls below it count.
  - name: table
    points: 4
    calls: sizes
    hint: Make one row for each n, and name the columns as the handout does.
  - name: cheapest
    points: 2
    hidden:
      calls: cheapest
    hint: Divide one column by the other. idxmin() gives the label of the row with the least.
  - name: plot
    points: 4
    calls: plot_growth()
    compare: [figure]
    hint: plt.yscale("log") makes the y-axis logarithmic.
