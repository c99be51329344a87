title: Pair
files:
- lab.py
due: 2026-09-14 23:59
limits:
  cpu_seconds: 2
  memory_mb: 512
  output_kb: 1024
