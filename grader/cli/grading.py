"""grade."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .common import EXISTING, course_option, find_course, format_option, jobs_option, terminal, warn
from .progress import progress_bar

if TYPE_CHECKING:
    from grader.workflows.grade import Graded


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.argument("path", type=EXISTING, required=False)
@click.option(
    "--roster",
    type=EXISTING,
    help="The class list: CSV, TSV, xlsx, or the platform's gradebook export.",
)
@click.option("--dry-run", is_flag=True, help="Show who would move, and store nothing.")
@click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@jobs_option
@format_option
@course_option
def grade(
    lab_name: str, path: Path | None, dry_run: bool, form: str, root: Path | None, **options: Any
) -> int:
    """Grade a download or a folder, and store the results.

    Without PATH, regrades what is stored. Only what has changed is run.
    """
    from grader.formats.text import plural
    from grader.workflows.grade import grade_class

    lab = find_course(root).lab(lab_name)
    with progress_bar("Grading") as progress:
        options |= {"stage": progress.stage, "warn": progress.warn}
        graded = grade_class(lab, path, dry_run=dry_run, **options)
    _show(graded, form)
    undated = [
        card for card in graded.report.scorecards if card.score is not None and not card.submitted
    ]
    if (
        undated
        and lab.due
        and (lab.policy.late.percent_per_day or lab.policy.late.max_days is not None)
    ):
        warn(
            f"The time is unknown for {plural(len(undated), 'submission')}, so no late penalty was taken from them."
        )
    warn(
        f"Ran {plural(graded.ran, 'submission')}."
        + " This was a dry run, and nothing was stored." * dry_run
    )
    if graded.errors:
        warn(
            f"The grader failed on {graded.errors} of them, at no cost to the students. Mend the cause, and grade again."
        )
    return 3 if graded.errors else 0


@click.command(hidden=True)
@click.argument("folder", type=EXISTING)
def gradescope(folder: Path) -> None:
    """What the autograder zip runs on Gradescope's machine."""
    from grader.workflows.gradescope import grade_on_gradescope

    grade_on_gradescope(folder)


def _show(graded: Graded, form: str) -> None:
    if form == "json":
        from grader.reports.as_json import number, render_json

        moved = [
            {
                "id": m.student,
                "before": number(m.before),
                "after": number(m.after),
                "through": m.through,
            }
            for m in graded.moves
        ]
        sys.stdout.writelines(render_json(graded.report, ran=graded.ran, moved=moved))
        return
    from grader.formats.text import points, shorten
    from grader.reports.class_table import heading, print_class
    from grader.reports.scorecard import labelled

    print_class(console := terminal(), graded.report)
    if graded.moves:
        heading(console, "Who moved")
    for move in graded.moves:
        change = (
            ""
            if move.before is None or move.after is None
            else f" ({float(move.after - move.before):+.4g})"
        )
        through = "; ".join(
            [
                *(shorten(text, 90) for text in move.through[:3]),
                *["and more"] * (len(move.through) > 3),
            ]
        )
        text = f"{points(move.before)} to {points(move.after)}{change}: {through}".rstrip(": ")
        console.print(labelled(shorten(move.student, 28), text, "bold"))
