"""Draws scorecard.svg from a real check of a sample submission: python docs/scorecard.py"""

import io
import re
from pathlib import Path

from rich.console import Console

from grader.course import bundled_root, load_course
from grader.reports.scorecard import print_scorecard
from grader.workflows.check import checker
from grader.workflows.demo import SAMPLES

lab = load_course(bundled_root()).lab("n_queens")
console = Console(
    record=True, width=80, file=io.TextIOWrapper(io.BytesIO(), "utf-8"), force_terminal=True
)
with checker(lab) as home:
    print_scorecard(console, home.check(SAMPLES / "n_queens.py").scorecard, lab.title, at_home=True)
picture = re.sub(
    r"@font-face \{.*?\}", "", console.export_svg(title="grader check n_queens"), flags=re.S
)
Path(__file__).with_suffix(".svg").write_text(picture, encoding="utf-8")
