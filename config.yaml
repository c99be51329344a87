# Course settings. Every key is optional.
course: Recursion and backtracking
# timezone: America/New_York     # the clock for due dates; by default, this machine's
# roster: roster.csv
# late: {percent_per_day: 10, max_days: 3, grace_minutes: 15}
# slip_days: 2
# term: [{name: labs, labs: [eight_queens, hanoi], weight: 100, drop_lowest: 1}]
limits: {cpu_seconds: 2, memory_mb: 512, output_kb: 1024}
