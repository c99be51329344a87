# file: test_lab.py
from hypothesis import given, settings, strategies as st
import lab

@settings(max_examples=30, derandomize=True, database=None)
@given(st.lists(st.integers()))
def test_sorts(items):
    assert lab.order(items[:]) == sorted(items)

@settings(max_examples=30, derandomize=True, database=None)
@given(st.lists(st.integers()))
def test_gives_a_new_list(items):
    assert lab.order(items) is not items

# reference
def order(items):
    return sorted(items)

# changed: in_place
def order(items):
    items.sort(reverse=True)
    return items
