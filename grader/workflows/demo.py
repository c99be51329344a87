"""Grades the bundled sample class, in a course that is thrown away."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path

from grader.course import load_course
from grader.model import Report

from .authoring.init import start_course
from .grade import grade_class

SAMPLES = Path(__file__).parents[1] / "samples"


def grade_samples(progress: Callable[[int, int], None]) -> tuple[Report, list[str]]:
    """The report, and the students whose scorecards are worth showing."""
    lab_name, *featured = (SAMPLES / "featured.txt").read_text().split()
    with tempfile.TemporaryDirectory() as folder:
        start_course(Path(folder))
        lab = load_course(Path(folder)).lab(lab_name)
        graded = grade_class(lab, SAMPLES / lab_name, progress=progress)
    return graded.report, featured
