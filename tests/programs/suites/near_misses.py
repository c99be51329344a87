# file: test_lab.py
import math
import pytest
from lab import *

@pytest.mark.parametrize("n, answer", [(2, True), (4, False)])
def test_truth(n, answer):
    assert is_prime(n) is answer

def test_type():
    assert type(halve(4)) is int

def test_order_of_keys():
    assert list(tally("bab")) == ["b", "a"]

def test_text_of_it():
    assert str(tally("a")) == "{'a': 1}"

def test_approximately():
    assert shares([1, 2]) == pytest.approx([1 / 3, 2 / 3])

def test_sign_of_zero():
    assert math.copysign(1, halve(-0.0)) == -1

def test_rows_are_separate():
    rows = grid(2)
    rows[0][0] = 1
    assert rows == [[1, 0], [0, 0]]

def test_message():
    with pytest.raises(ValueError, match=r"^no shares$"):
        shares([])

def test_a_huge_number():
    assert halve(10**5000) * 2 == 10**5000

def test_a_deep_result():
    nested = nest(400)
    for _ in range(400):
        (nested,) = nested
    assert nested == []

# reference
def is_prime(n):
    return all(n % d for d in range(2, n))
def halve(n):
    return n // 2
def tally(text):
    return {letter: text.count(letter) for letter in text}
def shares(numbers):
    if not numbers:
        raise ValueError("no shares")
    return [number / sum(numbers) for number in numbers]
def grid(n):
    return [[0] * n for _ in range(n)]
def nest(n):
    return [nest(n - 1)] if n else []

# solution: nearly
from collections import Counter
def is_prime(n):
    return int(all(n % d for d in range(2, n)))
def halve(n):
    return abs(n) / 2
def tally(text):
    return Counter(sorted(text))
def shares(numbers):
    if not numbers:
        raise ValueError("no shares", numbers)
    return tuple(number / sum(numbers) for number in numbers)
def grid(n):
    return [[0] * n] * n
def nest(n):
    return (nest(n - 1),) if n else []

# changed: own types
class Table(dict):
    def __missing__(self, key):
        return 0
class Empty(ValueError):
    def __str__(self):
        return "no shares"
def tally(text):
    table = Table()
    for letter in text:
        table[letter] += 1
    return table
def shares(numbers):
    from fractions import Fraction
    if not numbers:
        raise Empty
    return [Fraction(number, sum(numbers)) for number in numbers]
