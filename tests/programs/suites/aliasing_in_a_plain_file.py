# file: test_lab.py
from lab import HISTORY, primes, record, remember, recall

def test_a_cache_cannot_be_spoilt():
    primes(10).clear()
    assert primes(10) == [2, 3, 5, 7]

def test_an_argument_is_not_kept():
    items = [1]
    remember(items)
    items.append(2)
    assert recall() == [1]

def test_an_imported_list_grows():
    record("a")
    assert HISTORY == ["a"]

# reference
HISTORY = []
_kept = []
def primes(n):
    return [p for p in range(2, n) if all(p % d for d in range(2, p))]
def remember(items):
    global _kept
    _kept = items[:]
def recall():
    return _kept[:]
def record(event):
    HISTORY.append(event)

# changed: keeps
import functools
primes = functools.lru_cache(primes)
def remember(items):
    global _kept
    _kept = items
def record(event):
    global HISTORY
    HISTORY = HISTORY + [event]
