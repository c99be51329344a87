# file: test_lab.py
import unittest
from lab import primes, remember, recall

class Lab(unittest.TestCase):
    def test_a_cache_cannot_be_spoilt(self):
        primes(10).clear()
        self.assertEqual(primes(10), [2, 3, 5, 7])

    def test_an_argument_is_not_kept(self):
        items = [[1]]
        remember(items)
        items[0].append(2)
        self.assertEqual(recall(), 1)

# reference
_kept = []
def primes(n):
    return [p for p in range(2, n) if all(p % d for d in range(2, p))]
def remember(items):
    global _kept
    _kept = [row[:] for row in items]
def recall():
    return len(_kept[0])

# changed: keeps
_cache = {10: [2, 3, 5, 7]}
def primes(n):
    return _cache[n]
def remember(items):
    global _kept
    _kept = items[:]
