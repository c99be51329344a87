"""report and history. Neither runs any code."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.errors import UserError

from .common import (
    ANY_PATH,
    EXISTING,
    course_option,
    deliver,
    find_course,
    format_option,
    say,
    terminal,
    warn,
)
from .marking import standing

if TYPE_CHECKING:
    from grader.gradebook.book import Book
    from grader.model import Report

_FORMATS = [
    "text",
    "json",
    "html",
    "csv",
    "canvas",
    "moodle",
    "blackboard",
    "brightspace",
    "gradescope",
    "junit",
]


@click.command()
@click.argument("lab_name", metavar="[LAB]", required=False)
@click.argument("student", required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS),
    metavar="FORMAT",
    help=", ".join(_FORMATS) + ".",
)
@click.option(
    "--for-students", is_flag=True, help="Leave out hidden tests' details and staff's notes."
)
@click.option(
    "--out", type=ANY_PATH, help="A file, or a folder if there is a file for each student."
)
@click.option(
    "--template", type=EXISTING, help="Your gradebook export from the platform, to fill in."
)
@click.option("--column", help="Which of the template's columns is this lab's.")
@click.option(
    "--points",
    "rescale",
    type=click.Choice(["scaled", "raw"]),
    help="If the template's maximum differs.",
)
@click.option("--missing-as-zero", is_flag=True, help="Export a 0 for those who handed in nothing.")
@click.option("--errors-as-zero", is_flag=True, help="Export a 0 where the grader failed.")
@course_option
def report(
    *,
    lab_name: str | None,
    student: str | None,
    form: str | None,
    for_students: bool,
    out: Path | None,
    template: Path | None,
    column: str | None,
    rescale: str | None,
    missing_as_zero: bool,
    errors_as_zero: bool,
    root: Path | None,
) -> None:
    """Show or export stored results. Runs no code.

    Without LAB, writes one CSV for the whole course.
    """
    from grader.workflows import export
    from grader.workflows.stored import open_book

    course = find_course(root)
    zero = export.statuses_as_zero(missing=missing_as_zero, errors=errors_as_zero)
    if lab_name is None:
        if form not in (None, "csv"):
            raise UserError("The whole course comes only as CSV. For other formats, name a lab.")
        deliver([("", export.export_course(course, zero, warn))], out, "course.csv")
        return

    default_form = "html" if for_students and out else "text"
    request = export.Request(
        form=form or default_form,
        student=student,
        for_students=for_students,
        template=template,
        column=column,
        rescale=rescale,
        zero=zero,
    )
    with open_book(course.lab(lab_name)) as book:
        selected = export.select_report(book, request, warn)
        if request.form != "text" or out:
            export.check_destination(request, out)
            files = export.export(book, selected, request, warn)
            deliver(files, out, request.default_name(lab_name))
        elif student or for_students:
            _show_each(selected)
        else:
            _show_class(book, selected)


def _show_each(selected: Report) -> None:
    from grader.reports.scorecard import print_scorecard

    console = terminal()
    for card in selected.scorecards:
        print_scorecard(console, card, selected.title)


def _show_class(book: Book, selected: Report) -> None:
    from grader.reports.class_table import print_class
    from grader.reports.insights import print_groups, print_rates
    from grader.workflows.groups import groups_for_summary

    console = terminal()
    print_class(console, selected)
    print_rates(console, selected)
    print_groups(console, groups_for_summary(book, selected))


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.argument("student")
@click.option("--out", type=ANY_PATH, help="Write the files here: as graded, and as handed in.")
@click.option(
    "--attempt", "number", type=int, help="With --out: this attempt's, and not those that count."
)
@format_option
@course_option
def history(
    lab_name: str, student: str, out: Path | None, number: int | None, form: str, root: Path | None
) -> None:
    """Show a student's every attempt, run and mark."""
    from grader.reports.as_json import history_json
    from grader.reports.scorecard import labelled
    from grader.workflows.history import attempt_folders, events
    from grader.workflows.stored import open_book

    with open_book(find_course(root).lab(lab_name)) as book:
        who = book.find(student).id
        if out:
            if out.exists() and any(out.iterdir()):
                raise UserError(f"{out} is not empty. Choose a new folder.")
            for folder, files in attempt_folders(book, who, number):
                deliver(files, out / folder, "")
        found = events(book, who)
        if form == "json":
            click.echo(history_json(book.lab.name, who, found))
            return
        console = terminal()
        for event in found:
            console.print(labelled(f"{event.at:%Y-%m-%d %H:%M} {event.kind:<9}", event.text, "dim"))
        say(standing(book.scorecard(who)))
