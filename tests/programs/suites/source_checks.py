# file: test_lab.py
import ast, dis, inspect, sys, typing
import lab

def test_no_loops():
    tree = ast.parse(inspect.getsource(lab.total))
    assert not any(isinstance(node, (ast.For, ast.While)) for node in ast.walk(tree))

def test_no_sum():
    assert "sum" not in lab.total.__code__.co_names

def test_docstrings():
    assert all(inspect.getdoc(f) for _, f in inspect.getmembers(lab, inspect.isfunction))

def test_hints():
    assert typing.get_type_hints(lab.total) == {"items": list[int], "return": int}

def test_no_imports():
    assert not [name for name, value in vars(lab).items() if inspect.ismodule(value) and name[0] != "_"]

def test_depth():
    depths = []
    def note(frame, event, argument):
        if event == "call" and frame.f_code.co_name == "total":
            depths.append(1)
    sys.setprofile(note)
    lab.total([1, 2])
    sys.setprofile(None)
    assert len(depths) == 3

# reference
def total(items: list[int]) -> int:
    """The sum."""
    return items[0] + total(items[1:]) if items else 0

# solution: loops
import math
def total(items):
    for _ in items:
        pass
    return sum(items)
