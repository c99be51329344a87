"""Code that never ends costs a few limits, and no test that would pass is failed for it."""

import ast
import textwrap

import pytest
from helpers import Course, one_part, outcomes, rows

from grader.analysis.stalls import goes_nowhere
from grader.judge.answer_key import AnswerKey
from grader.judge.judge import Judge
from grader.judge.prepare import prepare
from grader.judge.submission import LoadedSubmission
from grader.model import Check, LabBundle, Limits

LIMIT = 0.4
# Runs for about half the limit on any machine, in the loop that others never leave.
SLOWLY = "import time\ndef busy(began): return time.process_time() - began < 0.2\n"


@pytest.fixture
def grade(monkeypatch):
    """Gives each test's outcome by its argument, and how many of them used up the whole limit."""
    used = []
    end_test = LoadedSubmission.end_test

    def noting(submission, entry, outcome):
        used.append(submission.bench.supervisor.cpu_used())
        return end_test(submission, entry, outcome)

    def grade(source, arguments):
        checks = tuple(Check("call", f"f({n})") for n in arguments)
        bundle = LabBundle(
            "lab", ("lab.py",), checks, {}, {"lab.py": b"def f(n): return n"}, limits=Limits(LIMIT)
        )
        with Judge(bundle, AnswerKey()) as judge:
            judge.key = prepare(judge.bench, {})
            monkeypatch.setattr(LoadedSubmission, "end_test", noting)
            run = judge.grade({"lab.py": textwrap.dedent(source).encode()})
        return {n: run.outcomes[f"f({n})"].word for n in arguments}, sum(
            seconds > LIMIT for seconds in used
        )

    return grade


@pytest.mark.parametrize(
    ("body", "most"),
    [("while True: pass", 1),
     ("i = 0\n    while i <= n: total = i", 1),
     ("while n != -1: n += 2", 1),
     ("while True:\n        n = (n * 31 + 7) % 1000003\n        if n < 0: break", 4),
     ("for _ in range(10**12): pass", 4),
     ("return n and n > 60 or f(n + 1) + f(n + 1) if n else f(1)", 4)],
    ids=["bare", "no_step", "wrong_way", "wandering", "for", "recursion"],
)  # fmt: skip
def test_one_that_never_ends_costs_a_few_limits(grade, body, most):
    words, limits = grade(f"def f(n):\n    {body}\n", range(9))
    assert set(words.values()) == {"timeout"}
    assert limits <= most


@pytest.mark.parametrize(
    "source",
    ["def f(n):\n    began = time.process_time()\n    while n < 9 or busy(began): pass\n    return n",
     "def f(n):\n    began = time.process_time()\n    for _ in range(10**12):\n        if n >= 9 and not busy(began): return n",
     "def f(n):\n    began = time.process_time()\n    while n >= 9 and busy(began): pass\n    while n < 9: pass\n    return n"],
    ids=["same_while", "same_for", "another_loop"],
)  # fmt: skip
def test_a_slow_test_that_passes_is_not_failed_for_those_that_never_end(grade, source):
    words, _ = grade(SLOWLY + source, [0, 1, 2, 9, 3, 10])
    assert words == {
        0: "timeout",
        1: "timeout",
        2: "timeout",
        9: "passed",
        3: "timeout",
        10: "passed",
    }


def readings(**columns):
    """Each variable's values at four moments; None for one whose state can't be seen."""
    return [
        {
            name: (values[moment], None if values[moment] is None else hash(values[moment]))
            for name, values in columns.items()
        }
        for moment in range(4)
    ]


STILL, RISING, UNSEEN = [5] * 4, [10, 20, 30, 40], [None] * 4
LOOPS = {
    "forgotten_step": ("while i < n: total += i", readings(i=STILL, n=STILL, total=RISING), True),
    "step_never_taken": ("while i < n:\n if i > 7: i += 1", readings(i=STILL, n=STILL), True),
    "wrong_way": ("while i != n: i += 1", readings(i=RISING, n=STILL), True),
    "growing_list": ("while len(items) > n: items.append(1)", readings(items=RISING, n=STILL), True),
    "counting_up": ("while i != n: i += 1", readings(i=RISING, n=[99] * 4), False),
    "flag": ("while not done:\n i += 1\n if i > n: done = True", readings(done=STILL, i=RISING, n=[99] * 4), False),
    "early_exit": ("while True:\n i += 1\n if n % i == 0: break", readings(i=RISING, n=STILL), False),
    "thrown_ball": ("while y > 0:\n y += v\n v -= 1", readings(y=RISING, v=RISING[::-1]), False),
    "collatz": ("while n != 1:\n if n % 2: n += 2 * n + 1\n else: n //= 2", readings(n=RISING), False),
    "wrapping": ("while i != 0: i = (i + 1) % n", readings(i=RISING, n=STILL), False),
    "long_round": ("while i < 3:\n for j in range(n): pass\n i += 1", readings(i=STILL, j=RISING, n=STILL), False),
    "iterator": ("while x: x = next(rest)", readings(x=STILL, rest=UNSEEN), False),
    "helper": ("while not ready(): pass", readings(ready=UNSEEN), False),
    "ends_by_exception": ("while True:\n try: items[i]\n except IndexError: return\n i += 1", readings(i=RISING), False),
    "caught_outside": ("while True:\n total += items[i]\n i += 1", readings(i=RISING, items=[99] * 4), False),
    "generator": ("while True: yield", readings(), False),
}  # fmt: skip


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_goes_nowhere_only_if_nothing_that_could_end_it_moves(name):
    text, seen, expected = LOOPS[name]
    assert goes_nowhere(ast.parse(text).body[0], seen, is_innermost=True) is expected


def test_a_self_check_stops_waiting_and_says_so(tmp_path):
    functions = [f"f{n}" for n in range(6)]
    lab = one_part(
        f"calls: [{', '.join(f'{name}()' for name in functions)}]",
        extra="limits: {cpu_seconds: 0.5}\n",
    )
    course = Course(tmp_path, lab, "".join(f"def {name}(): return 1\n" for name in functions))
    loops = (
        "".join(f"def {name}():\n    while True: pass\n" for name in functions[:-1])
        + "def f5(): return 1"
    )
    checked = rows(
        course.run("check", "lab", course.inbox({"lab.py": loops}), "--format", "json").stdout
    )["you"]
    words = list(outcomes(checked).values())
    assert (words[0], words[4]) == ("timeout", "not_checked")
    assert list(outcomes(course.grade({"ada": loops})["ada"]).values()) == ["timeout"] * 5 + [
        "passed"
    ]
