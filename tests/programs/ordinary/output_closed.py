import sys

with sys.stdout as out:
    out.write("said, then closed\n")
