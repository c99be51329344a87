"""check, grade and report."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from .common import EXISTING, course_option, find_course, format_option, progress_bar, terminal


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.argument("path", type=EXISTING, required=False)
@click.option("--jobs", "-j", type=click.IntRange(1, 512), help="How many at once. By default, one per core.")
@format_option
@course_option
def grade(lab_name: str, path: Path | None, jobs: int | None, form: str, root: Path | None) -> int:
    """Grade a folder of submissions, and store the results."""
    from grader.batch import grade_class
    from grader.reports.as_json import render_json
    from grader.reports.class_table import print_class

    lab = find_course(root).lab(lab_name)
    with progress_bar("Grading") as progress:
        graded = grade_class(lab, path, jobs=jobs, progress=progress)
    if form == "json":
        sys.stdout.writelines(render_json(graded.report))
    else:
        print_class(terminal(), graded.report)
    return 3 if graded.errors else 0


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.argument("student", required=False)
@format_option
@course_option
def report(lab_name: str, student: str | None, form: str, root: Path | None) -> None:
    """Show stored results. Runs no code."""
    from grader.batch import stored_report
    from grader.reports.as_json import render_json
    from grader.reports.class_table import print_class
    from grader.reports.scorecard import print_scorecard

    found = stored_report(find_course(root).lab(lab_name))
    found.scorecards = [card for card in found.scorecards if student in (None, card.student.id)]
    if form == "json":
        sys.stdout.writelines(render_json(found))
    elif student:
        print_scorecard(terminal(), found.scorecards[0], found.title)
    else:
        print_class(terminal(), found)
