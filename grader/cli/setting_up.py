"""The commands `demo`, `init` and `doctor`."""

from __future__ import annotations

from pathlib import Path

import click

from .common import ANY_PATH, course_option, print_findings, say, terminal
from .progress import progress_bar


@click.command()
@course_option
def demo(root: Path | None) -> None:
    """Grade a sample class, and show two scorecards."""
    from grader.reports.class_table import print_class
    from grader.reports.feedback import for_students
    from grader.reports.scorecard import print_scorecard
    from grader.workflows.demo import grade_samples

    with progress_bar("Grading") as progress:
        report, featured = grade_samples(progress)
    console = terminal()
    print_class(console, report)
    for card in for_students(report).scorecards:
        if card.student.id in featured:
            console.print()
            print_scorecard(console, card, report.title)
    say("\nThe samples are model-written, and nothing was stored. Next: grader init DIR")


@click.command()
@click.argument("folder", metavar="DIR", type=ANY_PATH, required=False)
@click.option("--course", "root", type=ANY_PATH, help="The same as DIR.")
@click.option("--empty", is_flag=True, help="Leave out the example labs.")
def init(folder: Path | None, root: Path | None, empty: bool) -> None:
    """Start a course, with example labs or empty."""
    from grader.workflows.authoring.init import start_course, start_empty_course

    folder = folder or root
    if folder is None:
        raise click.UsageError("Give the folder for the new course: grader init DIR")
    if empty:
        start_empty_course(folder)
        say(f"Started a course in {folder}, with no labs.")
        next_step = "grader new LAB --from solution.py"
    else:
        labs = start_course(folder)
        say(f"Started a course in {folder}, with {len(labs)} labs.")
        say("They are public examples: anyone can read their references and hidden tests.")
        next_step = f"grader grade {labs[0]} SUBMISSIONS"
    say(f"\nSet your time zone in config.yaml. Then, from that folder:\n  {next_step}")


@click.command()
@course_option
def doctor(root: Path | None) -> None:
    """Try the sandbox, and say which protections are in force."""
    from grader.workflows.doctor import diagnose

    diagnosis = diagnose()
    say(diagnosis.summary)
    print_findings(terminal(), diagnosis.findings)
