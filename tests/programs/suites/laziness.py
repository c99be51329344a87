# file: test_lab.py
import inspect, itertools
import pytest
import lab

def test_is_a_generator():
    assert inspect.isgeneratorfunction(lab.evens)

def test_takes_no_more_than_it_needs():
    source = iter(range(10))
    assert next(iter(lab.evens(source))) == 0
    assert next(source) == 1

def test_send():
    total = lab.running_total()
    next(total)
    assert [total.send(n) for n in (1, 2)] == [1, 3]

def test_a_decorator_keeps_the_name():
    @lab.twice
    def add(n):
        "Adds."
        return n + 1
    assert (add(0), add.__name__, add.__doc__) == (2, "add", "Adds.")

def test_a_context_manager():
    log = []
    with pytest.raises(KeyError), lab.logged(log):
        raise KeyError
    assert log == ["in", "out"]

# reference
import contextlib, functools
def evens(source):
    for n in source:
        if n % 2 == 0:
            yield n
def running_total():
    total = 0
    while True:
        total += yield total
def twice(function):
    @functools.wraps(function)
    def wrapper(n):
        return function(function(n))
    return wrapper
@contextlib.contextmanager
def logged(log):
    log.append("in")
    try:
        yield
    finally:
        log.append("out")

# changed: eager
def evens(source):
    return [n for n in source if n % 2 == 0]
def twice(function):
    return lambda n: function(function(n))
@contextlib.contextmanager
def logged(log):
    log.append("in")
    yield
    log.append("out")
