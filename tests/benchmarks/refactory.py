"""Grades real first-year submissions, and compares the grades with the data set's labels.

    python tests/benchmarks/refactory.py DATA.zip FOLDER

DATA.zip is data.zip of github.com/githubhuyang/refactory. FOLDER receives the course, to look at afterwards.
"""

import sys
import textwrap
import zipfile
from pathlib import Path

from common import grade, write

QUESTIONS = (1, 2, 3)


def read_question(data, number):
    with zipfile.ZipFile(data) as archive:
        prefix = f"data/question_{number}/"
        names = [
            name
            for name in sorted(archive.namelist())
            if name.startswith(prefix) and not name.endswith("/")
        ]
        return {name.removeprefix(prefix): archive.read(name) for name in names}


def submissions(question, labels=("correct", "wrong")):
    prefixes = tuple(f"code/{label}/" for label in labels)
    return {Path(name).name: code for name, code in question.items() if name.startswith(prefixes)}


def make_lab(course, name, question, more_parts=""):
    """A part for each function, with the data set's own calls."""
    by_function = {}
    for path, text in question.items():
        if path.startswith("ans/input"):
            by_function.setdefault(text.decode().partition("(")[0], []).append(
                text.decode().strip()
            )
    given = question.get("code/global.py", b"").decode().strip()
    setup = f"setup: |\n{textwrap.indent(given, '  ')}\n" if given else ""
    rubric = "".join(
        f"  - name: {function}\n    points: 10\n    calls: |\n{textwrap.indent(chr(10).join(calls), ' ' * 6)}\n"
        for function, calls in by_function.items()
    )
    reference = next(code for path, code in question.items() if path.startswith("code/reference/"))
    write(course, {
        "config.yaml": "course: Refactory\n",
        f"assignments/{name}/assignment.yaml": f"files: [lab.py]\n{setup}rubric:\n{rubric}{more_parts}",
        f"reference/{name}/lab.py": reference,
    })  # fmt: skip


def main(data, folder):
    for number in QUESTIONS:
        question, name = read_question(data, number), f"question_{number}"
        make_lab(folder / "course", name, question)
        rows, seconds = grade(folder / "course", name, write(folder / name, submissions(question)))
        full = {
            row["id"]
            for row in rows
            if row["score"] == sum(part["max_score"] for part in row["parts"])
        }
        disagree = sorted(
            row["id"] for row in rows if (row["id"] in full) != row["id"].startswith("correct")
        )
        print(
            f"{name}: {len(rows) - len(disagree)} of {len(rows)} agree, in {seconds:.1f} s",
            *disagree,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
