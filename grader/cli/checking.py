"""The command `check`."""

from __future__ import annotations

import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.errors import UserError
from grader.formats.text import plural

from .common import (
    EXISTING,
    ExitCode,
    course_option,
    find_course,
    format_option,
    say,
    terminal,
    warn,
)
from .progress import progress_bar

if TYPE_CHECKING:
    from grader.course import Lab
    from grader.workflows.check import Checked, Checker


@click.command()
@click.argument("lab_name", metavar="[LAB]", required=False)
@click.argument("path", type=EXISTING, required=False)
@click.option("--part", help="Check only this part.")
@click.option("--watch", is_flag=True, help="Check again whenever you save.")
@format_option
@course_option
def check(
    lab_name: str | None,
    path: Path | None,
    part: str | None,
    watch: bool,
    form: str,
    root: Path | None,
) -> int:
    """Run the public tests on your own work. Stores nothing."""
    from grader.workflows.check import checker, find_work

    lab, path = find_work(find_course(root, or_bundled=True), lab_name, path)
    with ExitStack() as stack:  # The checker starts under the progress bar, and outlives it.
        with progress_bar(f"Checking {lab.name}"):
            home = stack.enter_context(checker(lab))
            if form == "text":
                # Loads rich while the sandbox starts.
                import grader.reports.scorecard  # noqa: F401
            checked = None if watch else home.check(path, part)
        if checked is None:
            _watch(home, lab, path, part, form)
            return ExitCode.INTERRUPTED
        _show(lab, checked, form)
        return ExitCode.NEEDS_FIXING if checked.needs_fixing else ExitCode.OK


def _watch(home: Checker, lab: Lab, path: Path, part: str | None, form: str) -> None:
    """Returns on Ctrl-C."""
    from grader.workflows.watch import each_save

    with suppress(KeyboardInterrupt):
        for _ in each_save(path):
            click.clear()
            try:
                with progress_bar(f"Checking {lab.name}"):
                    checked = home.check(path, part)
                _show(lab, checked, form)
            except UserError as error:  # Some editors remove a file for a moment while saving it.
                warn(str(error))
            warn("Watching for changes. Press Ctrl-C to stop.")


def _show(lab: Lab, checked: Checked, form: str) -> None:
    if form == "json":
        _show_json(lab, checked)
    else:
        _show_text(lab, checked)
    sys.stdout.flush()


def _show_json(lab: Lab, checked: Checked) -> None:
    from grader.model import Report
    from grader.reports.as_json import render_json

    card = checked.scorecard
    report = Report(lab.name, lab.title, card.max_score, [card])
    sys.stdout.writelines(render_json(report, hidden_tests=checked.hidden_tests))


def _show_text(lab: Lab, checked: Checked) -> None:
    from grader.reports.scorecard import print_scorecard

    print_scorecard(terminal(), checked.scorecard, lab.title, at_home=True)
    if checked.hidden_tests:
        hidden = plural(checked.hidden_tests, "hidden test")
        say(f"{hidden} will also run when your work is graded.")
