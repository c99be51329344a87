# file: conftest.py
import pytest
from lab import Stack

def pytest_configure(config):
    config.addinivalue_line("markers", "points(n): what it is worth")

def pytest_generate_tests(metafunc):
    if "size" in metafunc.fixturenames:
        metafunc.parametrize("size", [0, 3])

@pytest.fixture(scope="module", params=["a", "b"])
def item(request):
    return request.param

@pytest.fixture
def stack():
    made = Stack()
    yield made
    assert len(made) < 3

# file: test_lab.py
import pytest
from checks import assert_empty

@pytest.mark.points(2)
@pytest.mark.parametrize("times", [1, 2])
def test_push(stack, item, times):
    for _ in range(times):
        stack.push(item)
    assert stack.pop() == item and len(stack) == times - 1

def test_sizes(stack, size, request):
    for n in range(size):
        stack.push(n)
    assert [stack.pop() for _ in range(size)] == list(reversed(range(size)))
    assert request.node.name == f"test_sizes[{size}]"

class TestNew:
    def setup_method(self):
        from lab import Stack
        self.stack = Stack()

    def test_is_empty(self):
        assert_empty(self.stack)

class TestOuter:
    class TestNested:
        @pytest.mark.parametrize("value", [None, [1], "a-b[c]"], ids=str)
        def test_anything(self, stack, value):
            stack.push(value)
            assert stack.pop() is value

# file: checks.py
def assert_empty(stack):
    assert len(stack) == 0 and not stack

# reference
class Stack:
    def __init__(self):
        self._items = []
    def push(self, item):
        self._items.append(item)
    def pop(self):
        return self._items.pop()
    def __len__(self):
        return len(self._items)

# changed: queue
Stack.pop = lambda self: self._items.pop(0)
Stack.__bool__ = lambda self: True

# changed: never_shrinks
import copy
Stack.pop = lambda self: copy.copy(self._items[-1])
