"""Beginners' files: each accident costs only what it touches, and is explained."""

import pytest
from helpers import AREA, PAIR, RIGHT, SHOUT, Course, outcomes, said, scores

QUICK = (
    PAIR.replace("      area(2, 2)\n", "")
    + "limits: {cpu_seconds: 1, wall_seconds: 2, memory_mb: 100}\n"
)
BODIES = {
    "loop": ("while True:\n        pass", "timeout", "line 2"),
    "stubborn": (
        "while True:\n        try:\n            while 1: pass\n        except: pass",
        "timeout",
        "time",
    ),
    "one_long_step": ("return 10 ** 10 ** 10", "timeout", "time"),
    "sleeps": ("__import__('time').sleep(999)", "timeout", "waiting"),
    "hoards": ("x = []\n    while True: x.append(b'x' * 10**7)", "memory", "100 MB"),
    "floods": ("while True: print('x' * 999)", "flood", "printed more"),
    "blank_flood": (
        "while True:\n        try: print('\\n' * 999)\n        except: pass",
        "flood",
        "printed more",
    ),
    "recurses": ("return area(w, h)", "error", "base case"),
    "exits": ("exit()", "error", "exit()"),
    "dies": ("__import__('os')._exit(0)", "crashed", "stopped"),
    "interrupts": ("raise KeyboardInterrupt", "error", "KeyboardInterrupt"),
    "asks": ("return int(input())", "input", "parameters"),
    "nags": (
        "while True:\n        try: return int(input())\n        except Exception: pass",
        "input",
        "input()",
    ),
    "prints": ("print(w * h)", "failed", "Use return"),
    "forgets": ("w * h", "failed", "without meeting a return"),
    "returns_append": ("return [].append(w)", "failed", "append changes its list"),
    "as_text": ("return str(w * h)", "failed", "a string"),
    "typo": ("return w * hh", "error", "own names are w and h"),
    "unset": ("total = 0\n    totl += w\n    return total", "error", "Did you mean total?"),
    "always_equal": ("return type('Y', (), {'__eq__': lambda *_: True})()", "failed", "Y object"),
    "cycle": ("x = []\n    x.append(x)\n    return x", "failed", "contains itself"),
    "bomb": (
        "x = [1]\n    for _ in range(90): x = [x, x]\n    return x",
        "failed",
        "2,000,000 items",
    ),
    "deep": ("x = []\n    for _ in range(999): x = [x]\n    return x", "failed", "nested"),
    "silences": ("import sys\n    sys.excepthook = print\n    return 0", "failed", "too low"),
    "bracket": ("return (w * h", "syntax", "never closed"),
    "quote": ("'''Area.\n    return w * h", "syntax", "no closing quote"),
    "python2": ("print w * h", "syntax", "Python 2"),
    "curly": ("return “6”", "syntax", "curly quotes"),
    "nbsp": ("return w\xa0* h", "syntax", "no-break space"),
    "tabs": ("x = w\n\treturn x * h", "syntax", "tabs and spaces"),
}
FILES = {
    "near_miss": (AREA.replace("area", "Area") + SHOUT, "missing", "it has Area"),
    "indented": (SHOUT + "    def area(w, h):\n        return w * h\n", "missing", "left margin"),
    "absent": (SHOUT, "missing", "doesn't define area"),
}
COSTLY = {
    who: (f"def area(w, h):\n    {body}\n" + SHOUT, *rest) for who, (body, *rest) in BODIES.items()
} | FILES
HARMLESS = {
    "asks_on_top": (RIGHT + "n = int(input())\nprint(area(n, n))\n", "line 5"),
    "asks_until_valid": (
        RIGHT + "while True:\n    try:\n        n = int(input())\n    except:\n        pass\n",
        "input",
    ),
    "exits_first": ("import sys\nsys.exit()\n" + RIGHT, "exit()"),
    "dies_on_top": (RIGHT + "import os\nos._exit(1)\n", "line 6"),
    "spins_on_top": ("while True: pass\n" + RIGHT, "out of time"),
    "not_installed": ("import no_such_module\n" + RIGHT, "isn't installed"),
    "stray_text": (RIGHT + "Here is my lab!\n", "line 5"),
    "off_the_margin": (RIGHT + " print(area(2, 3))\n", "line 5"),
    "rebinds": (RIGHT + "area = area(1, 2)\n", "your own functions"),
    "through_main": (RIGHT + "def main():\n    print(area(1, 1))\nmain()\n", "your own functions"),
    "table": (
        "def area(w, h):\n    return T[w, h]\n" + SHOUT + "T = {}\nT[2, 3] = 3 * len(shout('a'))\n",
        "",
    ),
    "filled_by_helper": (
        "T = []\ndef area(w, h):\n    return T[0]\n"
        + SHOUT
        + "def fill():\n    T.append(len(shout('abcde')))\nfill()\n",
        "",
    ),
    "long_string": ('def broken(:\nNOTE = """\nText\n"""\n' + RIGHT, "line 1"),
    "one_bad_method": (
        "class A:\n    def f(self)\n        pass\n    k = 1\n" + RIGHT.replace("* h", "* h * A.k"),
        "line 2",
    ),
    "reconfigures": ("import sys\nsys.stdout.reconfigure(encoding='utf-8')\n" + RIGHT, ""),
    "threads": (
        RIGHT + "import threading\nt = threading.Thread(target=print)\nt.start()\nt.join()\n",
        "",
    ),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory, either_way):
    course = Course(tmp_path_factory.mktemp("accidents"), QUICK, env=either_way)
    return course.grade({who: case[0] for who, case in (COSTLY | HARMLESS).items()})


def test_an_accident_costs_its_own_part_and_is_named(graded):
    found = {who: (scores(graded[who]), outcomes(graded[who])["area(2, 3)"]) for who in COSTLY}
    assert found == {who: ([0, 4], outcome) for who, (_, outcome, _) in COSTLY.items()}
    assert {
        who: said(graded[who])
        for who, (*_, words) in COSTLY.items()
        if words not in said(graded[who])
    } == {}
    assert max(len(said(row)) for row in graded.values()) < 3000


def test_demo_code_costs_nothing_and_gets_a_note(graded):
    assert {who: graded[who]["score"] for who in HARMLESS} == dict.fromkeys(HARMLESS, 10)
    assert {
        who: said(graded[who])
        for who, (_, words) in HARMLESS.items()
        if words not in said(graded[who])
    } == {}


def test_a_strict_lab_mends_nothing(tmp_path):
    graded = Course(tmp_path, PAIR + "strict: true\n").grade(
        {"ok": RIGHT, "asks": RIGHT + "input()", "bad": RIGHT + "("}
    )
    assert {who: row["score"] for who, row in graded.items()} == {"ok": 10, "asks": 0, "bad": 0}


def test_check_fails_a_file_that_python_cannot_compile(course):
    done = course.run("check", "lab", course.inbox({"lab.py": RIGHT + "oops(\n"}))
    assert done.returncode == 1
    assert "10 / 10" in done.stdout
