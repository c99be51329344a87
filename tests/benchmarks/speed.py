"""The grader beside pytest, gradescope-utils and pedal, and beside the floor: one run, 20 tests, two workers each.

pip install pedal
python tests/benchmarks/speed.py [SUBMISSIONS]
"""

import marshal
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from common import grade, timed, write

SOLUTION = """\
def total(numbers):
    result = {start}
    for number in numbers:
        result += number
    return result


def repeat(text, times):
    if times == 0:
        return "{empty}"
    return text + repeat(text, times - 1)


STUDENT = {number}
"""
CALLS = [("total", (list(range(n)),), sum(range(n))) for n in range(10)] + [
    ("repeat", ("ab", n), "ab" * n) for n in range(10)
]
CASES = [(name, ", ".join(map(repr, args)), answer) for name, args, answer in CALLS]
IMPORT = "from lab import repeat, total\n"
PYTEST = IMPORT + "".join(
    f"def test_{n}():\n    assert {f}({args}) == {answer!r}\n"
    for n, (f, args, answer) in enumerate(CASES)
)
UNITTEST = (
    f"import unittest\nfrom gradescope_utils.autograder_utils.decorators import weight\n{IMPORT}"
)
UNITTEST += "class Test(unittest.TestCase):\n" + "".join(
    f"    @weight(1)\n    def test_{n}(self):\n        self.assertEqual({f}({args}), {answer!r})\n"
    for n, (f, args, answer) in enumerate(CASES)
)
GRADESCOPE_RUNNER = """\
import sys, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
JSONTestRunner(stream=sys.stdout).run(unittest.defaultTestLoader.discover(sys.argv[1]))
"""
PEDAL = "from pedal import *\nsuppress('algorithmic')\n" + "".join(
    f"assert_equal(call({f!r}, {args}), {answer!r})\n" for f, args, answer in CASES
)
FORMS = {"calls": "", "pytest": PYTEST, "unittest": UNITTEST}


def solution(number, right=True):
    return SOLUTION.format(number=number, start=0 if right else 1, empty="" if right else "?")


def make_course(root):
    """The same lab three times: as calls, and as the very suites that the other tools run."""
    files = {"config.yaml": ""}
    for lab, suite in FORMS.items():
        calls = "calls: |\n" + "".join(f"      {f}({args})\n" for f, args, _ in CASES)
        rubric = f"rubric:\n  - name: all\n    points: 20\n    {'tests: test_lab.py' if suite else calls}"
        files |= {
            f"assignments/{lab}/assignment.yaml": f"files: [lab.py]\n{rubric}",
            f"reference/{lab}/lab.py": solution(-1),
        }
        files |= {f"assignments/{lab}/test_lab.py": suite} if suite else {}
    return write(root, files)


def make_class(root, count, right=True):
    return write(root, {f"s{n:05}/lab.py": solution(n, right) for n in range(count)})


def two_at_a_time(commands):
    """Each is a command and its folder. Gives the outputs, and the seconds."""
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    began = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        outputs = list(
            pool.map(
                lambda job: subprocess.check_output(job[0], cwd=job[1], env=environment, text=True),
                commands,
            )
        )
    return outputs, time.perf_counter() - began


def pytest_command(root):
    return [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        root / "assignments/pytest/test_lab.py",
    ]


def others(root, folders):
    course = make_course(root / "others")
    yield "pytest", two_at_a_time([(pytest_command(course), folder) for folder in folders])[1]
    command = [sys.executable, "-c", GRADESCOPE_RUNNER, course / "assignments/unittest"]
    outputs, seconds = two_at_a_time([(command, folder) for folder in folders])
    assert all('"score": 20' in output for output in outputs)
    yield "gradescope-utils", seconds
    if find_spec("pedal"):
        write(
            root,
            {"pedal.d/check.py": PEDAL}
            | {f"pedal.d/{n % 2}/s{n}.py": solution(n) for n in range(len(folders))},
        )
        for name, options in (
            ("pedal", []),
            ("pedal --skip_tifa", ["--skip_tifa"]),
        ):  # Its batch mode, in two halves.
            command = [sys.executable, "-m", "pedal", "grade", *options, root / "pedal.d/check.py"]
            outputs, seconds = two_at_a_time(
                [([*command, root / "pedal.d" / half], root) for half in "01"]
            )
            assert "".join(outputs).count(", 1\n") == len(folders)
            yield name, seconds


def bare_sandbox(numbers):
    """The floor: fork, confine, import and make the calls, with no judging and no store."""
    from grader.sandbox.host.launcher import Launcher
    from grader.sandbox.host.sandbox import Sandbox
    from grader.sandbox.host.scratch import make_scratch, remove
    from grader.sandbox.host.supervisor import Supervisor
    from grader.sandbox.host.terms import Budget, Program

    launcher = Launcher(make_scratch(), "student", secrets=(), readable=(), memory_mb=512)
    sandbox = Sandbox(Supervisor(launcher), ["lab"])
    for number in numbers:
        sandbox.load(
            Program(
                {"lab": marshal.dumps(compile(solution(number), "lab.py", "exec"))},
                reuses_process=True,
            )
        )
        sandbox.begin(Budget())
        sandbox.learn("lab")
        assert all(sandbox.lookup("lab", name)(*args) == answer for name, args, answer in CALLS)
    sandbox.channel.stop()
    launcher.close()
    remove(launcher.folder.parent)


def self_checks(root, folder):
    course = make_course(root / "home")
    for lab in FORMS:
        timed("release", lab, "--course", course, "--out", root / "kit")
    times = {(lab, where): [] for lab in FORMS for where in ("kit", "home")}
    bare = []
    for _ in range(9):
        bare.append(two_at_a_time([(pytest_command(course), folder)])[1])
        for (lab, where), seconds in times.items():
            seconds.append(timed("check", lab, folder, "--course", root / where)[1])
    print(
        f"\nA self-check, as a multiple of one bare pytest run ({median(bare):.2f} s); medians of 9"
    )
    for lab in FORMS:
        kit, home = (median(times[lab, where]) / median(bare) for where in ("kit", "home"))
        print(f"{lab:<10}in a kit {kit:.2f}, in the course {home:.2f}")


def main(root, count):
    folders = sorted(make_class(root / "right", count).iterdir())
    make_class(root / "wrong", count, right=False)
    rivals = dict(others(root, folders))
    began = time.perf_counter()
    with multiprocessing.Pool(2) as pool:
        pool.map(bare_sandbox, [range(0, count, 2), range(1, count, 2)])
    print(f"Wall time for each of {count} submissions, start-up included")
    for name, seconds in {**rivals, "the floor": time.perf_counter() - began}.items():
        print(f"{name:<20}{1000 * seconds / count:7.1f} ms")
    for lab in FORMS:
        rows, seconds = grade(make_course(root / f"{lab}-right"), lab, root / "right")
        failed, failing = grade(make_course(root / f"{lab}-wrong"), lab, root / "wrong")
        assert [[row["score"] for row in found] for found in (rows, failed)] == [
            [20] * count,
            [0] * count,
        ]
        ratios = ", ".join(f"{theirs / seconds:.1f} x {name}" for name, theirs in rivals.items())
        print(
            f"{'grader, ' + lab:<20}{1000 * seconds / count:7.1f} ms: {ratios}; all failing takes {failing / seconds:.2f} x"
        )
    self_checks(root, folders[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 400)
