"""Runs exercism/python's own suites, unchanged, for the practice exercises from a to m.

python tests/benchmarks/exercism.py CHECKOUT
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common import GRADER, grade_arguments, write


def write_course_and_class(exercise, root):
    """The class is of two: the exercise's example solution, and an empty file."""
    roles = json.loads((exercise / ".meta/config.json").read_text("utf-8"))["files"]
    name = roles["solution"][0]
    example = (exercise / roles["example"][0]).read_bytes()
    rubric = f"rubric: [{{name: all, points: 100, tests: {roles['test'][0]}}}]"
    files = {
        "course/config.yaml": "",
        "course/assignments/lab/assignment.yaml": f"files: [{name}]\n{rubric}",
        f"course/reference/lab/{name}": example,
        f"class/example/{name}": example,
        f"class/empty/{name}": "",
    }
    for path in exercise.iterdir():
        if path.is_file() and path.name != name:
            files[f"course/assignments/lab/{path.name}"] = path.read_bytes()
    write(root, files)


def problem_with(exercise, root):
    """Empty if the exercise is graded as it should be."""
    write_course_and_class(exercise, root)
    command = [*GRADER, *grade_arguments(root / "course", "lab", root / "class")]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        return " ".join((done.stderr + done.stdout).split())[:500]
    scores = {row["id"]: row["score"] for row in json.loads(done.stdout)["students"]}
    if scores["example"] == 100 and scores["empty"] < 100:
        return ""
    return str(scores)


def main(checkout):
    exercises = sorted(checkout.glob("exercises/practice/[a-m]*"))
    good = 0
    for exercise in exercises:
        with tempfile.TemporaryDirectory() as folder:
            problem = problem_with(exercise, Path(folder))
        if problem:
            print(f"{exercise.name}: {problem}", flush=True)
        else:
            good += 1
    print(f"{good} of {len(exercises)}: the example gets full marks, and an empty file doesn't")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
