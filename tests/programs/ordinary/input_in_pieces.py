import sys

print(repr(sys.stdin.read(1)), repr(input()), repr(next(sys.stdin)), sys.stdin.readlines())
print(repr(sys.stdin.read()), sys.stdin.fileno(), sys.stdin is sys.__stdin__)
