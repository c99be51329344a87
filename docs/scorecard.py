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
with checker(lab) as home:
    card = home.check(SAMPLES / "n_queens.py").scorecard

unseen = io.TextIOWrapper(io.BytesIO(), "utf-8")  # In UTF-8, so that the signs aren't ASCII.
console = Console(record=True, width=80, file=unseen, force_terminal=True)
print_scorecard(console, card, lab.title, at_home=True)
picture = console.export_svg(title="grader check n_queens")
picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)  # It would fetch a font.
Path(__file__).with_suffix(".svg").write_text(picture, encoding="utf-8")
