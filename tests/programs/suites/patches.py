# file: test_lab.py
import builtins, datetime, os
from unittest import mock
import lab

def test_sorted_is_forbidden(monkeypatch):
    monkeypatch.setattr(builtins, "sorted", mock.Mock(side_effect=AssertionError))
    result = lab.order([2, 1])
    monkeypatch.undo()
    assert result == [1, 2]

@mock.patch("time.sleep")
def test_it_waits(sleep):
    lab.countdown(3)
    assert sleep.call_args_list == [mock.call(20)] * 3

@mock.patch.dict(os.environ, {"PLAYER": "Ada"})
def test_the_environment():
    assert lab.player() == "Ada"

def test_it_recurses():
    with mock.patch.object(lab, "fact", wraps=lab.fact) as spy:
        assert lab.fact(4) == 24
    assert spy.call_count == 5

def test_today():
    class Fixed(datetime.date):
        @classmethod
        def today(cls):
            return cls(2001, 2, 3)
    with mock.patch("datetime.date", Fixed):
        assert lab.year() == 2001

# reference
import datetime, os, time
def order(items):
    return [min(items), max(items)]
def countdown(n):
    for _ in range(n):
        time.sleep(20)
def player():
    return os.environ.get("PLAYER")
def fact(n):
    return n * fact(n - 1) if n else 1
def year():
    return datetime.date.today().year

# changed: cuts_corners
import math
def order(items):
    return sorted(items)
def countdown(n):
    time.sleep(20 * n)
def player():
    return "you"
def fact(n):
    return math.factorial(n)
def year():
    return time.gmtime().tm_year
