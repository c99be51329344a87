"""This benchmark checks that `growth` gives the same verdict every time, on a busy machine.

python tests/benchmarks/growth.py [RUNS [LAB ...]]

Ten right and ten wrong solutions, in Python, Java and C, are each graded RUNS times (100 by
default), with four busy processes a core. It also gives the CPU time that one run takes.
"""
# ruff: noqa: E501  The solutions are data, one to a line.

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from common import write

from grader.course import load_course
from grader.execution.pool import Job, available_cores, judge_each
from grader.workflows.prepare import make_key, read_bundle

BUSY_FOR_EACH_CORE = 4
WORKERS_FOR_EACH_CORE = 8
MOST_SECONDS = 3600
SPIN = f"import time\nend = time.time() + {MOST_SECONDS}\nwhile time.time() < end: pass"

QUEUE = "from collections import deque\nclass Queue:\n    def __init__(self, items):\n        self.items, self.spare = %s\n    def take(self):\n        %s\n"
DUPLICATES = "def has_duplicates(items):\n    %s\n"
PAIRS = "def pairs(n):\n    return sum(%s for i in range(n) for j in range(i))\n"
SEARCH = "class Lab { static int search(int[] a, int x) { int lo = 0, hi = a.length; while (lo < hi) { int mid = %s; if (a[mid] < x) lo = mid + 1; else hi = mid; } return lo; } }"
STACK = "class Lab { int[] a = new int[1]; int n; int push(int x) { if (n == a.length) a = java.util.Arrays.copyOf(a, %s); a[n++] = x; return n; } }"
SORT = "#include <stdlib.h>\nstatic int by_size(const void *a, const void *b) { return *(int *)a - *(int *)b; }\nvoid sort(int *a, int n) { %s }"
LIST = "#include <stdlib.h>\ntypedef struct node { int size; struct node *next; } Node;\nNode *push(Node *top, int x) { Node *node = malloc(sizeof *node); node->size = top ? top->size + 1 : 1; node->next = top; return node; }\nint size(Node *top) { %s }"

# Each lab has its file, its check, its right solutions (the reference first), and its wrong ones.
LABS = {
    "queue": (
        "lab.py", {"prepare": "queue = Queue(range(n))", "call": "queue.take()"},
        {
            "a deque": QUEUE % ("deque(items), None", "return self.items.popleft()"),
            "two stacks, amortised": QUEUE % ("list(items), []", "if not self.spare:\n            self.spare, self.items = self.items[::-1], []\n        return self.spare.pop()"),
            "slow but constant": QUEUE % ("deque(items), None", "sum(range(2000)); return self.items.popleft()"),
        },
        {
            "pop(0)": QUEUE % ("list(items), None", "return self.items.pop(0)"),
            "a slice": QUEUE % ("list(items), None", "first, self.items = self.items[0], self.items[1:]; return first"),
        },
    ),
    "duplicates": (
        "lab.py", {"prepare": "items = random.sample(range(n), n)", "call": "has_duplicates(items)", "at_most": "n log n"},
        {"a set": DUPLICATES % "return len(set(items)) < len(items)", "sorting": DUPLICATES % "items.sort(); return any(a == b for a, b in zip(items, items[1:]))"},
        {"count in a loop": DUPLICATES % "return any(items.count(x) > 1 for x in items)", "copies in a loop": DUPLICATES % "seen = set()\n    for x in items:\n        seen = seen | {x}\n    return len(seen) < len(items)"},
    ),
    "pairs": (
        "lab.py", {"call": "pairs(n)", "at_most": "n^2"},
        {"two loops": PAIRS % "i - j"},
        {"three loops": PAIRS % "sum(1 for _ in range(j, i))"},
    ),
    "search": (
        "Lab.java", {"prepare": "items = list(range(n))", "call": "search(items, n - 1)", "at_most": "log n"},
        {"halving": SEARCH % "(lo + hi) >> 1"},
        {"a scan": SEARCH % "lo"},
    ),
    "stack": (
        "Lab.java", {"prepare": "stack = Lab()\nfor i in range(n):\n    stack.push(i)", "call": "stack.push(0)", "at_most": "1"},
        {"doubling, amortised": STACK % "2 * n"},
        {"growing by one": STACK % "n + 1"},
    ),
    "sort": (
        "lab.c", {"prepare": "items = list(range(n, 0, -1))", "call": "sort(items, n)", "at_most": "n log n"},
        {"qsort, in place": SORT % "qsort(a, n, sizeof *a, by_size);"},
        {
            "insertion": SORT % "for (int i = 1; i < n; i++) for (int j = i; j && a[j - 1] > a[j]; j--) { int t = a[j]; a[j] = a[j - 1]; a[j - 1] = t; }",
            "selection": SORT % "for (int i = 0; i < n; i++) for (int j = i; j < n; j++) if (a[j] < a[i]) { int t = a[j]; a[j] = a[i]; a[i] = t; }",
        },
    ),
    "list": (
        "lab.c", {"prepare": "top = None\nfor i in range(n):\n    top = push(top, i)", "call": "size(top)"},
        {"a stored size": LIST % "return top->size;"},
        {"walking": LIST % "int n = 0; for (; top; top = top->next) n++; return n;"},
    ),
}  # fmt: skip


def job_for(root, file, check, reference):
    rubric = [{"name": "time", "points": 1, "growth": check}]
    files = {
        "config.yaml": "",
        "assignments/lab/assignment.yaml": json.dumps({"files": [file], "rubric": rubric}),
        f"reference/lab/{file}": reference,
    }
    lab = load_course(write(root, files)).lab("lab")
    bundle = read_bundle(lab)
    return Job(bundle, make_key(lab, bundle), task=timed_grade)


def timed_grade(judge, files):
    """Grade, and put in the run's `error` the CPU time of the judge and of the code."""
    from msgspec.structs import replace

    from grader.judge.kinds.growth.measuring import Measurer

    spent = []

    def counted(method):
        def run(self, *arguments, **options):
            began = self.clock()
            try:
                return method(self, *arguments, **options)
            finally:
                spent.append(self.clock() - began)

        return run

    methods = {name: counted(getattr(Measurer, name)) for name in ("measure", "decide_close_case")}
    with patch.multiple(Measurer, **methods):
        return replace(judge.grade(files), error=str(sum(spent)))


def changed_verdicts(root, name, runs):
    file, check, right, wrong = LABS[name]
    job = job_for(root, file, check, next(iter(right.values())))
    solutions = right | wrong
    file_sets = {
        f"{solution}/{run}": {file: text.encode()}
        for run in range(runs)
        for solution, text in solutions.items()
    }
    results = judge_each(job, file_sets, min(runs, WORKERS_FOR_EACH_CORE * available_cores()))
    changed = 0
    for solution in solutions:
        own = [results[f"{solution}/{run}"] for run in range(runs)]
        codes = Counter(outcome.code for run in own for outcome in run.outcomes.values())
        seconds = sorted(float(run.error) for run in own)
        changed += runs - codes[None if solution in right else "growth"]
        print(
            f"{name}, {solution}: {dict(codes)}; CPU {seconds[runs // 2]:.2f} s, at most {seconds[-1]:.2f} s",
            flush=True,
        )
    return changed


def main(runs, names):
    count = 0 if os.environ.get("QUIET") else BUSY_FOR_EACH_CORE * available_cores()
    busy = [subprocess.Popen([sys.executable, "-c", SPIN]) for _ in range(count)]
    try:
        with tempfile.TemporaryDirectory() as folder:
            changed = sum(changed_verdicts(Path(folder, name), name, runs) for name in names)
    finally:
        for process in busy:
            process.kill()
            process.wait()
    print(f"{changed} verdicts are not the expected one.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:] or LABS)
