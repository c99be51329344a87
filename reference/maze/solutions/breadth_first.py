import sys

print("Which maze?")
try:
    rows = [list(line.rstrip("\n")) for line in open(input())]
except OSError as error:
    sys.exit(f"Sorry: {error}")
queue = [[(r, row.index("S"))] for r, row in enumerate(rows) if "S" in row]
answer = "No path."
for path in queue:
    r, c = path[-1]
    if rows[r][c] == "E":
        for r, c in path[1:-1]:
            rows[r][c] = "."
        answer = "\n".join(map("".join, rows))
        break
    queue += [path + [(y, x)] for y, x in ((r, c + 1), (r + 1, c), (r, c - 1), (r - 1, c))
              if rows[y][x] != "#" and (y, x) not in path]
print("Here you are:", answer, sep="\n")
out = open("solution.txt", "w")
out.write(answer)
