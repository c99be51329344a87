import sys, threading


def depth(n):
    return n and depth(n - 1) + 1


print(depth(990))
sys.setrecursionlimit(10**6)
threading.stack_size(2**27)
thread = threading.Thread(target=lambda: print(depth(50_000)))
thread.start()
thread.join()
