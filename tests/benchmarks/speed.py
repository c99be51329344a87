"""The grader beside one pytest process per submission, in the same run, each with two workers.

python tests/benchmarks/speed.py [SUBMISSIONS]
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import grade, write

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
CASES = [(f"total({list(range(n))})", sum(range(n))) for n in range(10)]
CASES += [(f"repeat('ab', {n})", "ab" * n) for n in range(10)]


def solution(number, right=True):
    return SOLUTION.format(number=number, start=0 if right else 1, empty="" if right else "?")


def suite(prefix="", fixture=""):
    tests = [
        f"def test_{n}({fixture}):\n    assert {prefix}{call} == {answer!r}\n" for n, (call, answer) in enumerate(CASES)
    ]
    return "\n".join(tests)


def make_course(root):
    calls = "".join(f"      {call}\n" for call, _ in CASES)
    head = "files: [lab.py]\nrubric:\n  - name: all\n    points: 20\n"
    return write(root, {
        "config.yaml": "",
        "assignments/calls/assignment.yaml": f"{head}    calls: |\n{calls}",
        "assignments/tests/assignment.yaml": f"{head}    tests: test_lab.py\n",
        "assignments/tests/test_lab.py": suite("student.", "student"),
        **{f"reference/{lab}/lab.py": solution(-1) for lab in ("calls", "tests")},
    })  # fmt: skip


def make_class(root, count, right=True):
    return write(root, {f"s{n:05}/lab.py": solution(n, right) for n in range(count)})


def each_in_a_process(command, folders):
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    began = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda f: subprocess.run(command, cwd=f, env=environment, capture_output=True, check=True), folders
            )
        )
    return time.perf_counter() - began


def main(count):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        folders = sorted(make_class(root / "class", count).iterdir())
        write(root, {"plain/test_lab.py": "from lab import repeat, total\n" + suite()})
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", root / "plain/test_lab.py"]
        baseline = each_in_a_process(command, folders)
        print(f"{'pytest':<24}{1000 * baseline / count:7.1f} ms a submission")
        for lab in ("calls", "tests"):
            rows, seconds = grade(make_course(root / lab), lab, root / "class")
            assert [row["score"] for row in rows] == [20] * count
            print(
                f"{'grader, ' + lab:<24}{1000 * seconds / count:7.1f} ms a submission, {baseline / seconds:.1f} times pytest"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
