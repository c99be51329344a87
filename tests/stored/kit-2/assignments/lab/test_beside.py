import inspect

import lab


def test_both_runs():
    assert lab.area(1, 1) == 1 and id(lab)


def test_only_beside():
    assert "def" in inspect.getsource(lab.area)
