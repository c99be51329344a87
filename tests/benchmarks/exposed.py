"""How many Refactory submissions labelled correct are shown wrong by generated inputs.

python tests/benchmarks/exposed.py DATA.zip FOLDER
"""

import sys
from pathlib import Path

from common import grade, write
from refactory import make_lab, read_question, submissions

MONTH = 'sampled_from(["May", "June", "July"])'
DAY = 'sampled_from(["1", "2", "14", "15"])'
BIRTHDAYS = f"lists(tuples({MONTH}, {DAY}), min_size=1, max_size=8, unique=True).map(tuple)"
SORTED = "lists(integers(-9, 9), max_size=8).map(sorted)"
GENERATE = {
    1: [f"search(integers(-10, 10), {SORTED} | {SORTED}.map(tuple))"],
    2: [
        f"unique_day({DAY}, {BIRTHDAYS})",
        f"unique_month({MONTH}, {BIRTHDAYS})",
        f"contains_unique_day({MONTH}, {BIRTHDAYS})",
    ],
    3: ["remove_extras(lists(integers(-3, 9), max_size=10))"],
}


def main(data, folder):
    for number, lines in GENERATE.items():
        question, name = read_question(data, number), f"question_{number}"
        part = "  - name: generated\n    points: 10\n    examples: 300\n    generate: |\n"
        make_lab(
            folder / "course", name, question, part + "".join(f"      {line}\n" for line in lines)
        )
        rows, seconds = grade(
            folder / "course", name, write(folder / name, submissions(question, ["correct"]))
        )
        exposed = [row["id"] for row in rows if row["parts"][-1]["score"] < 10]
        print(f"{name}: {len(exposed)} of {len(rows)} exposed, in {seconds:.0f} s", *exposed[:5])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
