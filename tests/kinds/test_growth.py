"""Tests `growth` in Python. The solutions differ by a power of n, so load changes no verdict."""

import json

import pytest
from helpers import Course, rows, run, said, write

from grader.judge.kinds.growth.powers import STUDENTS_SLACK, has_excess

QUEUE = """\
from collections import deque
class Queue:
    def __init__(self, items):
        self.items, self.spare = deque(items), []
    def take(self):
        return self.items.popleft()
"""
TAKE = "return self.items.popleft()"
OF_A_QUEUE = {"prepare": "queue = Queue(range(n))", "call": "queue.take()"}
SORT = "def sort(items):\n    items.sort()\n"
INSERTION = """\
def sort(items):
    for at in range(1, len(items)):
        while at and items[at - 1] > items[at]:
            items[at - 1], items[at] = items[at], items[at - 1]
            at -= 1
"""


def lab_of(folder, reference, check):
    rubric = [{"name": "all", "points": 1, "growth": check}]
    return Course(folder, json.dumps({"files": ["lab.py"], "rubric": rubric}, indent=1), reference)


def codes(graded):
    return {who: row["parts"][0]["tests"][0]["code"] for who, row in graded.items()}


def test_only_the_power_of_n_counts(tmp_path):
    refill = "if not self.spare:\n            self.spare = [*self.items][::-1]\n        "
    changes = {
        "slow": f"sum(range(5000)); {TAKE}",
        "amortised": f"{refill}return self.spare.pop()",
        "warms_up": f"self.spare += [1]; len(self.spare) == 16 and sum(range(80000)); {TAKE}",
        "prints": f"print('taking an item from the queue'); {TAKE}",
        "copies": f"self.items = self.items.copy(); {TAKE}",
        "wrong_when_large": "return self.items.popleft() + (len(self.items) > 1000)",
    }
    course = lab_of(tmp_path, QUEUE, OF_A_QUEUE)
    graded = course.grade({who: QUEUE.replace(TAKE, new) for who, new in changes.items()})
    assert codes(graded) == {
        **dict.fromkeys(("slow", "amortised", "warms_up", "prints")),
        "copies": "growth",
        "wrong_when_large": "wrong_result",
    }
    assert "Each time n doubles, your time doubles; it should hardly change." in said(
        graded["copies"]
    )
    assert "the staff's" in said(graded["copies"]) and "n = 1024" in said(
        graded["wrong_when_large"]
    )

    course.ok("release", "lab", "--out", tmp_path / "kit")
    write(tmp_path, {"mine/lab.py": QUEUE.replace(TAKE, changes["copies"])})
    done = run("check", "lab", tmp_path / "mine", "--course", tmp_path / "kit", "--format", "json")
    assert list(codes(rows(done.stdout)).values()) == ["growth"]


def test_a_close_case_is_decided_by_a_size_that_it_has_no_time_to_finish(tmp_path):
    spins = (
        "from time import process_time\ndef work(n):\n    end = process_time() + %s\n"
        "    while process_time() < end: pass\n    return n\n"
    )
    # Up to n = 512, the last size that there is time for, neither grows quite as fast as n^2.65.
    seconds = {
        "cubic": "n * n * (1 + n / 75) * 2.9e-7",
        "cliff": "n * n * (1 + 3 * (n > 300)) / 1e6",
    }
    course = lab_of(tmp_path, "def work(n):\n    return n\n", {"call": "work(n)", "at_most": "n^2"})
    graded = course.grade({who: spins % formula for who, formula in seconds.items()})
    assert codes(graded) == {"cubic": "growth", "cliff": None}


def test_a_sort_in_place_gets_new_input_each_time(tmp_path):
    check = {"prepare": "items = random.sample(range(n), n)", "call": "sort(items)"}
    sources = {
        "draws_too": "import random\nrandom.random()\n" + SORT,
        "insertion": INSERTION,
        "idle": "def sort(items):\n    pass\n",
        "recursive": "def sort(items, left=None):\n"
        "    left = len(items) if left is None else left\n"
        "    sort(items, left - 1) if left else items.sort()\n",
    }
    graded = lab_of(tmp_path, SORT, check).grade(sources)
    assert codes(graded) == {
        "draws_too": None,
        "insertion": "growth",
        "idle": "wrong_argument",
        "recursive": "disputed",
    }


@pytest.mark.parametrize(
    ("reference", "check", "words"),
    [
        (INSERTION, {"call": "sort(list(range(n, 0, -1)))", "at_most": "O(n)"}, "faster than n"),
        ("def f(n):\n    return n and f(n - 1)\n", {"call": "f(n)"}, "reaches only n = "),
        (SORT, {"call": "sort([1])"}, "uses the size, n"),
        (SORT, {"call": "sort([n])", "at_most": "2^n"}, "Choose from: 1, log n"),
        (SORT, {"call": "srot([n])"}, "Did you mean 'sort'"),
    ],
)
def test_a_bound_that_cannot_be_judged_is_refused(tmp_path, reference, check, words):
    message = " ".join(lab_of(tmp_path, reference, check).refuses("verify", "lab").split())
    assert "assignment.yaml, line" in message and words in message


def test_a_logarithm_and_a_cache_cliff_together_are_not_a_power():
    sizes = [2**exponent for exponent in range(6, 18)]
    slowed = {n: n * n.bit_length() * (5 if n > 10_000 else 1) for n in sizes}
    assert not has_excess(slowed, 1, STUDENTS_SLACK)
    assert has_excess({n: 10**5 + n * n for n in sizes}, 1, STUDENTS_SLACK)
