"""Mending and rules go no further than they must, and a notebook runs as it does in Jupyter."""

import json

import pytest
from helpers import AREA, RIGHT, SHOUT, WRONG, Course, failing, one_part, said


def test_a_variable_is_an_answer(tmp_path):
    reference = "def square(n): return n * n\nside = square(2)\nanswer = square(side)\n"
    graded = Course(tmp_path, one_part("calls: [answer, square(3)]", points=2), reference).grade({
        "right": reference + "print(square(answer))",
        "wrong": reference.replace("(2)", "(3)"),
        "fails": reference.replace("(side)", "(side) / 0"),
    })  # fmt: skip
    assert {who: row["score"] for who, row in graded.items()} == {
        "right": 2,
        "wrong": 1,
        "fails": 1,
    }
    assert "Setting answer failed" in said(graded["fails"])


def test_a_top_level_call_may_be_a_demo_or_build_what_the_tests_need(tmp_path):
    registry = "NAMES = []\ndef register(name):\n    NAMES.append(name)\n    return len(NAMES)\n"
    graded = Course(tmp_path, one_part("calls: register('b')"), registry + "register('a')").grade({
        "builds": registry + "register('a')",
        "demo": registry.replace("[]", "['a']") + "print(register('x'))",
        "wrong": registry,
    })  # fmt: skip
    assert {who: row["score"] for who, row in graded.items()} == {
        "builds": 1,
        "demo": 1,
        "wrong": 0,
    }
    assert graded["builds"]["notes"] == []


def test_a_reference_that_does_not_import_cleanly_is_still_mended(tmp_path):
    assert (
        Course(tmp_path, reference=RIGHT + "print(area(int(input()), 2))").grade({"ada": RIGHT})[
            "ada"
        ]["score"]
        == 10
    )


AT_HOME = {
    "unused_import": {"lab.py": "import math, not_installed\n" + RIGHT.replace("w * h", "math.prod([w, h])")},
    "unused_name": {"lab.py": "from math import nothing, prod\n" + RIGHT.replace("w * h", "prod([w, h])")},
    "same_line": {"lab.py": "K = 1; oops()\n" + RIGHT.replace("w * h", "w * h * K")},
    "assertion": {"lab.py": RIGHT + "assert __name__ != 'x'\n"},
    "package": {"lab.py": "from shapes.flat import area\n" + SHOUT, "shapes/__init__.py": "",
                "shapes/flat.py": "from .base import area", "shapes/base.py": AREA + "input()"},
    "folder": {"lab.py": "import shapes.flat\narea = shapes.flat.area\n" + SHOUT, "shapes/flat.py": AREA},
    "relative": {"lab.py": "from . import helper\nfrom .helper import area\n" + SHOUT, "helper.py": AREA},
    "from_the_root": {"src/lab.py": "from src.helper import area\nimport src.helper\n" + SHOUT, "src/helper.py": AREA},
    "by_path": {"lab.py": "import sys\nsys.path.append('lib')\nfrom helper import area\n" + SHOUT, "lib/helper.py": AREA},
    "by_name": {"lab.py": "import importlib\narea = importlib.import_module('helper').area\n" + SHOUT, "helper.py": AREA},
    "shadowing": {"lab.py": "from string import area\n" + SHOUT, "string.py": AREA},
    "never_shadowed": {"lab.py": "import time\nNOW = time.time()\n" + RIGHT.replace("w * h", "NOW and w * h"), "time.py": ""},
    "circle": {"lab.py": "import helper\nK = 1\n" + RIGHT.replace("w * h", "helper.times(w, h)"),
               "helper.py": "import lab\ndef times(w, h): return w * h * lab.K"},
}  # fmt: skip


def test_a_students_imports_work_as_at_home(course):
    graded = course.take(
        {f"{who}/{name}": text for who, files in AT_HOME.items() for name, text in files.items()}
    )
    assert {who: said(row) for who, row in graded.items() if row["score"] != 10} == {}
    assert "the import of not_installed on line 1" in said(graded["unused_import"])


def notebook(*cells):
    code = [{"cell_type": "code", "source": text} for text in cells]
    return json.dumps(
        {"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# Lab"}, *code]}
    )


RIGHT_NOTEBOOKS = {
    "open_quote": notebook("text = '''never closed", RIGHT, "other = '''closed'''"),
    "broken_second_try": notebook(RIGHT, "def area(w, h)\n    return 0"),
    "broken_cell": notebook(RIGHT, "def area(w, h):\n    return 0\nprint(("),
    "failing_cell": notebook(RIGHT, "1 / 0\ndef area(w, h):\n    return 0"),
    "fails_only_here": notebook(WRONG, "import not_installed\n" + AREA),
    "twice": notebook(WRONG, AREA),
    "awaits": notebook(
        "import asyncio\nK = await asyncio.sleep(0, 1)", RIGHT.replace("w * h", "w * h * K")
    ),
    "future": notebook(
        "K = 1", "from __future__ import annotations\n" + RIGHT.replace("w, h", "w: Nowhere, h")
    ),
    "guarded": notebook(
        "if __name__ == '__main__':\n    K = 1", RIGHT.replace("w * h", "w * h * K")
    ),
    "displays": notebook(RIGHT.replace("return w", "display(w)\n    return w")),
}


def test_a_notebook_runs_cell_by_cell(course):
    books = RIGHT_NOTEBOOKS | {
        "raises": notebook(SHOUT, "K = 0\ndef area(w, h):\n    return w / K")
    }
    graded = course.take({f"{who}/lab.ipynb": book for who, book in books.items()})
    assert {who for who, row in graded.items() if row["score"] != 10} == {"raises"}
    assert "cell 3, line 3: return w / K" in said(graded["raises"])
    assert "Python can't read cell 3, line 1." in said(graded["broken_second_try"])
    assert "area is defined at cell 2, line 1 and again at cell 3, line 1" in said(graded["twice"])


def test_a_cells_marker_is_no_header(tmp_path):
    course = Course(tmp_path, one_part("rules: {lab.py: {require: [header]}}"), "# Staff\nx = 1")
    graded = course.take(
        {"bare/lab.ipynb": notebook("x = 1"), "named/lab.ipynb": notebook("# Ada Quill\nx = 1")}
    )
    assert [row["score"] for row in graded.values()] == [0, 1]


CELL = "class Cell:\n    def __init__(self): pass\n    def {}(self, *_):\n        for _ in 'a': pass\n        return 'c'\n"
UNDER_A_BAN = {
    "repr_never_run": (CELL.format("__repr__") + "def f(n): return Cell() and n", 1),
    "repr_run_by_another": (
        CELL.format("__repr__") + "def f(n): return Cell() and n\ndef g(): repr(Cell())",
        1,
    ),
    "namesake": (CELL.format("append") + "def f(n): return [].append(n) or n", 1),
    "only_a_type": (CELL.format("__new__") + "def f(n: Cell): return isinstance(n, Cell) or n", 1),
    "repr_run": (CELL.format("__repr__") + "def f(n): return str(Cell()) and n", 0),
    "operator": (CELL.format("__add__") + "def f(n): return Cell() + 1 and n", 0),
    "method_run": (CELL.format("append") + "def f(n): return Cell().append(n) and n", 0),
    "method_on_another_path": (CELL.format("walk") + "def f(n): return n or Cell().walk()", 0),
    "constructor_on_another_path": (CELL.format("__new__") + "def f(n): return n or Cell()", 0),
}


def test_a_ban_covers_what_its_subject_can_run(tmp_path):
    lab = (
        one_part("calls: f(1), rules: {f: {forbid: [loop]}}")
        + "  - {name: other, points: 0, calls: g()}\n"
    )
    course = Course(tmp_path, lab, "def f(n): return n\ndef g(): pass")
    graded = course.grade({who: source for who, (source, _) in UNDER_A_BAN.items()})
    assert {who: row["score"] for who, row in graded.items()} == {
        who: score for who, (_, score) in UNDER_A_BAN.items()
    }


@pytest.mark.parametrize(
    ("test", "score"),
    [("# Not run_program.\ndef test_it(student): assert student.f(1)", 1),
     ("from grader import run_program\ndef test_it(student): assert student.f(1)", 1),
     ("import grader\ndef test_it(student): grader.run_program(student)", 0)],
    ids=["comment", "unused_import", "used"],
)  # fmt: skip
def test_a_file_is_a_program_only_if_a_test_runs_it(tmp_path, test, score):
    lab = one_part("tests: test_lab.py, rules: {lab.py: {forbid: [loop]}}")
    course = Course(tmp_path, lab, "def f(n): return n", {"test_lab.py": test})
    source = "def f(n): return n\nif __name__ == '__main__':\n    for n in 'ab': print(f(n))"
    assert course.grade({"ada": source})["ada"]["score"] == score


def test_only_a_true_xfail_or_a_real_import_changes_what_counts(tmp_path):
    tests = """
        # No gradescope_utils here.
        import pytest, sys
        @pytest.mark.xfail(sys.maxsize < 0, reason="never")
        def test_counts(student): assert student.area(2, 3) == 6
        @pytest.mark.xfail(sys.maxsize > 0, reason="always")
        def test_left_out(student): assert student.area(2, 3) == 6
        def test_weighed(): pass
        test_weighed.__weight__ = 1
    """
    row = Course(tmp_path, one_part(points=2), files={"test_lab.py": tests}).grade({"bo": WRONG})[
        "bo"
    ]
    assert (failing(row), row["score"]) == ({"test_counts"}, 1)


BLAMED = {
    "subtest": """
        import unittest, lab
        class Test(unittest.TestCase):
            def test_it(self):
                for n in (31, 47):
                    with self.subTest(n=n): self.assertEqual(lab.f(n), n)
    """,
    "tear_down": """
        import unittest, lab
        class Test(unittest.TestCase):
            def tearDown(self): lab.f(47)
            def test_it(self): self.assertEqual(lab.f(31), 31)
    """,
    "compared_later": """
        def test_it(student):
            first, second = student.f(31), student.f(47)
            assert first == 31
    """,
}


@pytest.mark.parametrize("kind", BLAMED)
def test_the_call_shown_is_the_one_that_failed(tmp_path, kind):
    course = Course(tmp_path, one_part(), "def f(n): return n", {"test_lab.py": BLAMED[kind]})
    message = said(course.grade({"bo": "def f(n): return 0 if n == 31 else n"})["bo"])
    assert "call:     f(31)\nexpected: 31\nactual:   0" in message
