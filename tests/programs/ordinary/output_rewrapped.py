import io, sys

sys.stdout = io.TextIOWrapper(sys.stdout.detach(), encoding="utf-8")
print("é, buffered and never flushed")
