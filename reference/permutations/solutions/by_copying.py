from reference import *

def words(rest):
    return [c + tail for i, c in enumerate(rest) for tail in words(rest[:i] + rest[i + 1:])] or [""]

def permute(a, length, curr):
    for word in reversed(words(a[curr:])):
        print("".join(a[:curr]) + word)

def permute_unique(a, length, curr):
    for word in set(words(a[curr:])):
        print("".join(a[:curr]) + word)
