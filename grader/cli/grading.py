"""The command `grade`, and the one that Gradescope runs."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.formats.text import plural, points, shorten

from .common import (
    EXISTING,
    ExitCode,
    course_option,
    find_course,
    format_option,
    jobs_option,
    terminal,
    warn,
)
from .progress import progress_bar

if TYPE_CHECKING:
    from grader.gradebook.changes import Move
    from grader.workflows.grade import Graded

_REASONS_SHOWN = 3
_REASON_COLUMNS = 90
_STUDENT_COLUMNS = 28


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.argument("path", type=EXISTING, required=False)
@click.option(
    "--roster",
    type=EXISTING,
    help="The class list: CSV, TSV, xlsx, or the platform's gradebook export.",
)
@click.option("--git", is_flag=True, help="PATH holds clones: take their commits as attempts.")
@click.option("--dry-run", is_flag=True, help="Show who would move, and store nothing.")
@click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@jobs_option
@format_option
@course_option
def grade(
    *,
    lab_name: str,
    path: Path | None,
    roster: Path | None,
    git: bool,
    dry_run: bool,
    cluster: str | None,
    jobs: int | None,
    form: str,
    root: Path | None,
) -> int:
    """Grade a download or a folder, and store the results.

    Without PATH, regrades what is stored. Only what has changed is run.
    """
    from grader.workflows.grade import grade_class

    lab = find_course(root).lab(lab_name)
    with progress_bar("Grading") as progress:
        graded = grade_class(
            lab,
            path,
            roster=roster,
            git=git,
            jobs=jobs,
            cluster=cluster,
            dry_run=dry_run,
            stage=progress.stage,
            warn=progress.warn,
        )
    if form == "json":
        _show_json(graded)
    else:
        _show_text(graded)
    if graded.undated:
        warn(
            f"The time is unknown for {plural(graded.undated, 'submission')}, "
            "so no late penalty was taken from them."
        )
    summary = f"Ran {plural(graded.ran, 'submission')}."
    if dry_run:
        summary += " This was a dry run, and nothing was stored."
    warn(summary)
    if graded.errors:
        warn(
            f"The grader failed on {graded.errors} of them, at no cost to the students. "
            "Mend the cause, and grade again."
        )
        return ExitCode.GRADER_FAILED
    return ExitCode.OK


@click.command(hidden=True)
@click.argument("folder", type=EXISTING)
def gradescope(folder: Path) -> None:
    """What the autograder zip runs on Gradescope's machine."""
    from grader.workflows.gradescope import grade_on_gradescope

    grade_on_gradescope(folder)


def _show_json(graded: Graded) -> None:
    from grader.reports.as_json import number, render_json

    moved = [
        {
            "id": move.student,
            "before": number(move.before),
            "after": number(move.after),
            "through": move.through,
        }
        for move in graded.moves
    ]
    sys.stdout.writelines(render_json(graded.report, ran=graded.ran, moved=moved))


def _show_text(graded: Graded) -> None:
    from grader.reports.class_table import heading, print_class
    from grader.reports.scorecard import labelled

    console = terminal()
    print_class(console, graded.report)
    if graded.moves:
        heading(console, "Who moved")
    for move in graded.moves:
        student = shorten(move.student, _STUDENT_COLUMNS)
        console.print(labelled(student, _describe(move), "bold"))


def _describe(move: Move) -> str:
    change = f"{points(move.before)} to {points(move.after)}"
    if move.before is not None and move.after is not None:
        change += f" ({float(move.after - move.before):+.4g})"
    reasons = [shorten(reason, _REASON_COLUMNS) for reason in move.through[:_REASONS_SHOWN]]
    if len(move.through) > _REASONS_SHOWN:
        reasons.append("and more")
    return f"{change}: {'; '.join(reasons)}".rstrip(": ")
