# file: pytest.ini
[pytest]
filterwarnings = error
markers = slow: takes long

# file: test_lab.py
import doctest, importlib.util, os, pickle, sys, weakref, gc
import pytest
sys.path.insert(0, os.path.dirname(__file__))
try:
    from lab import Node
except ImportError:
    Node = None
import lab

def test_by_its_path():
    spec = importlib.util.spec_from_file_location("theirs", "lab.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.depth([[1]]) == 2

def test_its_own_examples_pass():
    result = doctest.testmod(lab)
    assert result.attempted and not result.failed

def test_the_class_is_there():
    assert Node is not None

def test_it_can_be_pickled():
    assert pickle.loads(pickle.dumps(Node(3))).value == 3

def test_it_lets_go():
    head = Node(1, Node(2))
    second = weakref.ref(head.next)
    head.drop_next()
    gc.collect()
    assert second() is None

@pytest.mark.slow
def test_it_gives_no_warning():
    assert lab.depth([]) == 1

# reference
class Node:
    def __init__(self, value, next=None):
        self.value, self.next = value, next
    def drop_next(self):
        self.next = self.next.next
def depth(items):
    """
    >>> depth([1])
    1
    """
    return 1 + max((depth(item) for item in items if isinstance(item, list)), default=0)

# changed: keeps and warns
import warnings
def drop_next(self):
    self.old, self.next = self.next, self.next.next
Node.drop_next = drop_next
first_depth = depth
def depth(items):
    """
    >>> depth([1])
    2
    """
    if not items:
        warnings.warn("empty")
    return first_depth(items)

# solution: no class
def depth(items):
    return str(items).count("[")
