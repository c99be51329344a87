import os, sys

print("first", flush=True)
os.write(1, b"second\n")
print("third", flush=True)
sys.stdout.buffer.write(b"fourth\n")
sys.stdout.flush()
os.write(sys.stderr.fileno(), b"not output\n")
with open(sys.stdout.fileno(), "w", closefd=False) as out:
    out.write("x" * 300_000 + "\n")
print("last", file=sys.__stdout__)
