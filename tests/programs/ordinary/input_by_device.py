import os

print(open("/dev/stdin" if os.name == "posix" else 0).read().split())
