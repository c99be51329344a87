"""How time and memory grow with the class, and whether load changes a grade.

python tests/benchmarks/steadiness.py size
python tests/benchmarks/steadiness.py load
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from common import GRADER, timed, write
from speed import make_class, make_course, solution


def size(root):
    for count in (1000, 10_000):
        folder = write(
            root / str(count), {f"s{n}.py": solution(n, right=n % 2) for n in range(count)}
        )
        command = [
            *GRADER,
            "grade",
            "calls",
            folder,
            "--course",
            make_course(root / f"course{count}"),
            "--format",
            "json",
        ]
        began, peak = time.perf_counter(), 0
        with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.05)
        assert process.returncode == 0
        print(
            f"{count:,} submissions, half of them failing: {time.perf_counter() - began:.1f} s, {peak / 2**20:.0f} MB"
        )


def load(root):
    """Among the class are code that uses a third of its time limit, code that sleeps, and code that never ends."""
    folder = make_class(root / "class", 8)
    extras = {
        "busy": "while time.process_time() < 0.15: pass",
        "sleepy": "time.sleep(0.3)",
        "endless": "while True: pass",
    }
    for name, line in extras.items():
        body = f"def total(numbers):\n    if len(numbers) == 3:\n        {line}\n"
        write(
            folder,
            {
                f"{name}/lab.py": "import time\n"
                + solution(0).replace("def total(numbers):\n", body)
            },
        )
    hogs = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"])
        for _ in range(3 * os.cpu_count())
    ]
    try:
        results = set()
        for run in range(20):
            course = write(
                make_course(root / f"course{run}"),
                {"config.yaml": "limits: {cpu_seconds: 0.5, wall_seconds: 1}"},
            )
            rows = json.loads(
                timed("grade", "calls", folder, "--course", course, "--format", "json")[0]
            )["students"]
            results.add(tuple((row["id"], row["score"]) for row in rows))
    finally:
        for hog in hogs:
            hog.kill()
    print(f"20 runs, with four busy processes a core, gave {len(results)} set of grades:", *results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"size": size, "load": load}[sys.argv[1]](Path(scratch))
