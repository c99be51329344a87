"""check."""

from __future__ import annotations

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.errors import UserError

from .common import EXISTING, course_option, find_course, format_option, say, terminal, warn
from .progress import progress_bar

if TYPE_CHECKING:
    from grader.course import Lab
    from grader.workflows.check import Checked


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
    label = f"Checking {lab.name}"
    with ExitStack() as stack:
        with progress_bar(label):
            home = stack.enter_context(checker(lab))
            if form == "text":
                # Loads rich while the sandbox starts.
                import grader.reports.scorecard  # noqa: F401
            checked = None if watch else home.check(path, part)
        if checked:
            _show(lab, checked, form)
            return int(checked.needs_fixing)
        try:
            while True:
                seen = _saved_state(path)
                click.clear()
                try:
                    with progress_bar(label):
                        checked = home.check(path, part)
                    _show(lab, checked, form)
                except (
                    UserError
                ) as error:  # Some editors remove a file for a moment while saving it.
                    warn(str(error))
                warn("Watching for changes. Press Ctrl-C to stop.")
                while _saved_state(path) == seen:
                    time.sleep(0.2)
        except KeyboardInterrupt:
            return 130


def _saved_state(path: Path) -> list[tuple[Path, int]]:
    try:
        return [
            (file, file.stat().st_mtime_ns)
            for file in [path, *sorted((path if path.is_dir() else path.parent).glob("*.py"))]
            if file.is_file()
        ]
    except OSError:
        return []


def _show(lab: Lab, checked: Checked, form: str) -> None:
    from grader.formats.text import plural
    from grader.model import Report

    if form == "json":
        from grader.reports.as_json import render_json

        report = Report(lab.name, lab.title, checked.scorecard.max_score, [checked.scorecard])
        sys.stdout.writelines(render_json(report, hidden_tests=checked.hidden_tests))
    else:
        from grader.reports.scorecard import print_scorecard

        print_scorecard(terminal(), checked.scorecard, lab.title, at_home=True)
        if checked.hidden_tests:
            say(
                f"{plural(checked.hidden_tests, 'hidden test')} will also run when your work is graded."
            )
    sys.stdout.flush()
