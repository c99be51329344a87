# file: test_lab.py
import pytest
from nodes import Empty, Node
import lab

def chain(*values):
    return Node(values[0], chain(*values[1:])) if values else None

def test_reverses_in_place():
    first = chain(1, 2)
    second = first.next
    assert lab.reverse(first) is second and second.next is first

def test_makes_nodes():
    assert type(lab.single(1)) is Node

def test_counts_nodes_made():
    items = chain(1, 2, 3)
    before = Node.made
    lab.reverse(items)
    assert Node.made == before

def test_the_provided_error():
    with pytest.raises(Empty):
        lab.head(None)

# provided: nodes.py
class Empty(Exception):
    pass
class Node:
    made = 0
    def __init__(self, value, next=None):
        Node.made += 1
        self.value, self.next = value, next

# reference
from nodes import Empty, Node
def reverse(node):
    previous = None
    while node:
        node.next, previous, node = previous, node, node.next
    return previous
def single(value):
    return Node(value)
def head(node):
    if node is None:
        raise Empty
    return node.value

# changed: copies
def reverse(node):
    result = None
    while node:
        result, node = Node(node.value, result), node.next
    return result
def head(node):
    return node.value
