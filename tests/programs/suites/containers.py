# file: test_lab.py
import json
import pytest
import lab

def test_counts():
    assert lab.counts("aab") == {"a": 2, "b": 1}

def test_an_absent_key():
    with pytest.raises(KeyError):
        lab.counts("a")["z"]

def test_type():
    assert type(lab.counts("a")) is dict

def test_groups():
    assert json.dumps(lab.groups(["ab", "ac"])) == '{"a": ["ab", "ac"]}'

def test_pair():
    low, high = lab.ends([2, 1])
    assert lab.ends([2, 1]) == (low, high) == (1, 2)

def test_queue():
    assert lab.last_two([1, 2, 3]) == [2, 3]

def test_letters():
    assert lab.letters("ba") == {"a", "b"}

# reference
def counts(text):
    return {c: text.count(c) for c in text}
def groups(words):
    return {w[0]: [x for x in words if x[0] == w[0]] for w in words}
def ends(items):
    return min(items), max(items)
def last_two(items):
    return items[-2:]
def letters(text):
    return set(text)

# solution: library
from collections import Counter, defaultdict, deque, namedtuple
Ends = namedtuple("Ends", "low high")
counts = Counter
def groups(words):
    found = defaultdict(list)
    for word in words:
        found[word[0]].append(word)
    return found
def ends(items):
    return Ends(min(items), max(items))
def last_two(items):
    return deque(items, 2)
def letters(text):
    return Counter(text).keys()
