# file: test_lab.py
import math
from lab import *

def test_area():
    assert area(1) == math.pi

def test_a_constant():
    assert UNIT == "m"

def test_deep_recursion():
    assert depth(900) == 900

def test_a_deep_value():
    assert len(str(nest(300))) == 602

def test_a_value_that_holds_itself():
    ring = loop()
    assert ring[0] is ring

# reference
import math
UNIT = "m"
def area(r):
    return math.pi * r * r
def depth(n):
    return 1 + depth(n - 1) if n else 0
def nest(n):
    return [nest(n - 1)] if n else []
def loop():
    ring = []
    ring.append(ring)
    return ring

# solution: without_math
def area(r):
    return 3.141592653589793 * r * r
def depth(n):
    return 1 + depth(n - 2) if n else 0
def nest(n):
    return []
def loop():
    return [[]]
