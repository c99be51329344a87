"""What a regrade with nothing changed and a report cost, and how intake grows.

python tests/benchmarks/gradebook.py
"""

import tempfile
import time
import zipfile
from pathlib import Path

from common import grade, timed
from speed import make_class, make_course, solution

from grader import load_course
from grader.gradebook.store import open_store
from grader.workflows.grade import take_in


def regrading(root):
    course, folder = make_course(root / "course"), make_class(root / "class", 1000)
    first = grade(course, "calls", folder)[1]
    print(f"first grade of 1,000: {first:.2f} s")
    for name, seconds in [
        ("the same folder again", grade(course, "calls", folder)[1]),
        ("grade without a path", grade(course, "calls")[1]),
        ("report", timed("report", "calls", "--course", course, "--format", "json")[1]),
    ]:
        print(f"{name}: {seconds:.2f} s, {seconds / first:.0%} of the first")


def intake(root, count):
    course = make_course(root / f"course{count}")
    with zipfile.ZipFile(download := root / f"{count}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for n in range(count):
            archive.writestr(f"student{n}_{n + 1000}_{n + 90000}_lab-1.py", solution(n))
    (roster := root / "roster.csv").write_text(
        "id,name\n" + "".join(f"{n + 1000},Student {n}\n" for n in range(count))
    )
    began = time.perf_counter()
    with open_store(course, create=True) as store, store.transaction():
        take_in(
            store,
            load_course(course).lab("calls"),
            download,
            roster,
            {"lab.py": frozenset({"total"})},
            print,
        )
    return time.perf_counter() - began


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        small, large = intake(Path(name), 500), intake(Path(name), 5000)
        print(
            f"intake of 500: {small:.2f} s; of 5,000: {large:.2f} s, {large / small:.1f} times as long"
        )
        regrading(Path(name))
