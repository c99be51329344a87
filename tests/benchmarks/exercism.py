"""Runs exercism/python's own suites, unchanged, for the practice exercises from a to m.

python tests/benchmarks/exercism.py CHECKOUT
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common import GRADER, write


def verdict(exercise, root):
    files = json.loads((exercise / ".meta/config.json").read_text("utf-8"))["files"]
    name, example = files["solution"][0], (exercise / files["example"][0]).read_bytes()
    beside = {
        path.name: path.read_bytes()
        for path in exercise.iterdir()
        if path.is_file() and path.name != name
    }
    rubric = f"rubric: [{{name: all, points: 100, tests: {files['test'][0]}}}]"
    write(root, {
        "course/config.yaml": "",
        "course/assignments/lab/assignment.yaml": f"files: [{name}]\n{rubric}",
        **{f"course/assignments/lab/{file}": content for file, content in beside.items()},
        f"course/reference/lab/{name}": example,
        f"class/example/{name}": example,
        f"class/empty/{name}": "",
    })  # fmt: skip
    command = [
        *GRADER,
        "grade",
        "lab",
        root / "class",
        "--course",
        root / "course",
        "--format",
        "json",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        return " ".join((done.stderr + done.stdout).split())[:500]
    scores = {row["id"]: row["score"] for row in json.loads(done.stdout)["students"]}
    return "" if scores["example"] == 100 and scores["empty"] < 100 else str(scores)


if __name__ == "__main__":
    exercises, good = sorted(Path(sys.argv[1]).glob("exercises/practice/[a-m]*")), 0
    for exercise in exercises:
        with tempfile.TemporaryDirectory() as folder:
            if problem := verdict(exercise, Path(folder)):
                print(f"{exercise.name}: {problem}", flush=True)
            good += not problem
    print(f"{good} of {len(exercises)}: the example gets full marks, and an empty file doesn't")
