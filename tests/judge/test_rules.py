"""Rules respect scope, and only code that runs meets a requirement."""

import pytest
from helpers import Course, one_part

CASES = {
    "require: [recursion]": (
        ["def f(x):\n    return x and f(x[1:]) + x[:1]",
         "def f(x):\n    def go(n):\n        return n and go(n - 1)\n    go(2)",
         "def f(x):\n    return x and g(x[1:])\ndef g(x):\n    return f(x)",
         "class A:\n    def go(self, n):\n        return n and self.go(n - 1)\ndef f(x):\n    A().go(2)",
         "def f(x)\n    pass\ndef f(x):\n    return x and f(x[1:])",
         "f = lambda x: x and f(x[1:])"],
        ["def f(x):\n    if False: f(x)",
         "def f(x):\n    return 1\n    f(x)",
         "def f(x):\n    f = len\n    return f(x)",
         "def f(x):\n    pass\ndef g(n):\n    return n and g(n - 1)\ng(3)",
         "def f(x):\n    for n in range(99): __ran__(n)"],
    ),
    "require: [loop]": (
        ["def f(x):\n    for _ in x: pass", "def f(x):\n    g(x)\ndef g(x):\n    while x: x.pop()"],
        ["def f(x):\n    for _ in []: pass", "def f(x):\n    'for x in y'", "def f(x):\n    while False: pass"],
    ),
    "require: [list removal in for]": (
        ["def f(x):\n    for i in x[:]:\n        x.remove(i)",
         "def f(x):\n    for i in x:\n        x = [j for j in x if j != i]",
         "def f(x):\n    for i in (0,):\n        x = x[:i] + x[i + 1:]",
         "def f(x):\n    for i in (0,):\n        drop(x, i)\ndef drop(x, i):\n    del x[i]"],
        ["def f(x):\n    s = set(x)\n    for i in x:\n        s.remove(i)",
         "def f(x):\n    x.pop()\n    for i in x: pass",
         "def f(x):\n    s = 'abc'\n    for i in x:\n        s = s[:1] + s[2:]"],
    ),
    "require: [helper]": (
        ["def helper(): pass\ndef f(x):\n    helper()"],
        ["def helper(): pass\ndef f(x):\n    helper", "def helper(): pass\ndef f(x):\n    x or helper()"],
    ),
    "forbid: [sorted, list.sort]": (
        ["def f(x):\n    sorted = x\n    return sorted",
         "def sort(x): pass\ndef sorted(x): pass\ndef f(x):\n    sort(x), sorted(x)",
         "class A:\n    def sort(self): pass\ndef f(x):\n    A().sort()",
         "def f(x): pass\nprint(sorted([1]))"],
        ["def f(x):\n    x.sort()",
         "s = sorted\ndef f(x):\n    s(x)",
         "import builtins\ndef f(x):\n    builtins.sorted(x)",
         "def f(x):\n    g(x)\ndef g(x):\n    list.sort(x)",
         "def f(x):\n    getattr(x, 'sort')()",
         "def other(): pass"],
    ),
    "forbid: [loop, math.pow]": (
        ["m = {}\ndef f(x):\n    return m\nif __name__ == '__main__':\n    for i in 'ab':\n        m = {}"],
        ["from math import *\ndef f(x):\n    pow(1, 2)", "T = [i for i in 'ab']\ndef f(x):\n    return T"],
    ),
    "forbid: [import math]": (
        ["def f(x):\n    math = 1\n    return math", "import math\ndef f(x): pass\ndef g():\n    return math.pi"],
        ["import math as m\ndef f(x):\n    m.pi",
         "from math import *\ndef f(x):\n    sqrt(4)",
         "def f(x):\n    from math import pi",
         "def f(x):\n    __import__('math')"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("rule", CASES)
def test_rule(tmp_path, rule):
    meets, breaks = CASES[rule]
    lab = f"files: [lab.py]\nrubric:\n- {{name: rule, points: 1, rules: {{f: {{{rule}}}}}}}\n"
    course = Course(tmp_path, lab + "- {name: run, points: 0, calls: 'f([2, 1])'}\n", meets[0])
    graded = course.grade({f"s{n}": source for n, source in enumerate(meets + breaks)})
    found = {source: graded[f"s{n}"]["score"] for n, source in enumerate(meets + breaks)}
    assert found == dict.fromkeys(meets, 1) | dict.fromkeys(breaks, 0)


def test_code_that_only_a_hidden_test_runs_meets_a_rule(tmp_path):
    lab = one_part("calls: f(1), hidden: {calls: f(3)}, rules: {f: {require: [recursion]}}")
    course = Course(tmp_path, lab, "def f(n):\n    return n and f(n - 1) + 1")
    assert (
        course.grade({"ada": "def f(n):\n    return 1 if n == 1 else f(n - 1) + 1"})["ada"]["score"]
        == 1
    )


def test_the_starters_header_is_no_header(tmp_path):
    lab = one_part("rules: {lab.py: {require: [header]}}")
    course = Course(tmp_path, lab, "# By the staff\nx = 1\n", {"starter/lab.py": "# Authors:\n"})
    sources = {
        "named": "# Authors: Zoé\nx = 1",
        "doc": '"""Bo Reed"""',
        "blank": "# Authors:\nx = 1",
        "low": "x = 1\n# Bo",
    }
    assert {who for who, row in course.grade(sources).items() if row["score"]} == {"named", "doc"}


@pytest.mark.parametrize(
    ("rule", "meant"), [("area: {forbid: [sortd]}", "sorted"), ("aera: {require: [loop]}", "area")]
)
def test_a_misspelt_rule_is_an_error(tmp_path, rule, meant):
    course = Course(tmp_path, one_part(f"calls: 'area(1, 2)', rules: {{{rule}}}"))
    error = course.refuses("grade", "lab", course.inbox({"ada/lab.py": ""}))
    assert f"Did you mean '{meant}'" in error
    assert "assignment.yaml, line 3" in error
