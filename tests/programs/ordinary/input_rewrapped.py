import io, sys

sys.stdin = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8")
print(input(), sys.stdin.readline().strip())
sys.stdin = io.StringIO("mine\n")
print(input())
