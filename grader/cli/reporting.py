"""report and history. Neither runs any code."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from .insight import typical_members

if TYPE_CHECKING:
    from grader.course import Course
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
_ENDINGS = {"text": "txt", "gradescope": "json", "junit": "xml", "json": "json", "html": "html"}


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
    lab_name: str | None,
    student: str | None,
    form: str | None,
    out: Path | None,
    root: Path | None,
    **options: Any,
) -> None:
    """Show or export stored results. Runs no code.

    Without LAB, writes one CSV for the whole course.
    """
    from grader.reports.feedback import for_students
    from grader.workflows.export import Request, export
    from grader.workflows.stored import open_book

    course = find_course(root)
    zero = ["missing"] * options.pop("missing_as_zero") + ["grader_error"] * options.pop(
        "errors_as_zero"
    )
    if lab_name is None:
        if form not in (None, "csv"):
            raise UserError("The whole course comes only as CSV. For other formats, name a lab.")
        return deliver([("", _course_csv(course, zero))], out, "course.csv")
    is_for_students = options.pop("for_students")
    form = form or ("html" if is_for_students and out else "text")
    with open_book(course.lab(lab_name)) as book:
        found = book.report([book.find(student).id] if student else None)
        _warn_if_stale(found)
        found = for_students(found) if is_for_students else found
        if form == "text" and out is None:
            return _show(book, found, each=bool(student) or is_for_students)
        if is_for_students and out and (out / "index.html").exists():
            raise UserError(
                f"{out} holds a class page, which shows hidden tests. Keep students' feedback in another folder."
            )
        is_zip = is_for_students and form in ("moodle", "brightspace") and not options["template"]
        name = (
            "results.json"
            if form == "gradescope"
            else f"{lab_name}.{'zip' if is_zip else _ENDINGS.get(form, 'csv')}"
        )
        if is_zip and out is None:
            raise UserError("Say where the zip goes: --out feedback.zip")
        if out and options["template"] and out.resolve() == options["template"].resolve():
            raise UserError(
                "--out would overwrite the template, which is your record of the old grades. Choose another name."
            )
        deliver(
            export(book, found, Request(form, bool(student), zero=zero, **options), warn), out, name
        )


def _warn_if_stale(found: Report) -> None:
    if stale := sum(card.stale for card in found.scorecards):
        warn(
            f"{stale} of these results are out of date: {found.lab} has changed since. Run: grader grade {found.lab}"
        )


def _course_csv(course: Course, zero: list[str]) -> bytes:
    from grader.gradebook.store import open_store
    from grader.reports.spreadsheets import course_csv, export_warnings
    from grader.workflows.stored import stored_report

    with open_store(course.root) as store:
        names = store.labs()
    if not names:
        raise UserError("Nothing is stored yet. First run: grader grade LAB SUBMISSIONS")
    for name in set(names) - set(course.lab_names()):
        warn(f"Results are stored for {name}, which is no longer in the course. They are left out.")
    reports = [stored_report(course.lab(name)) for name in names if name in course.lab_names()]
    for found in reports:
        _warn_if_stale(found)
        for warning in export_warnings(found, zero):
            warn(f"{found.lab}: {warning}")
    return course_csv(reports, zero)


def _show(book: Book, found: Report, *, each: bool) -> None:
    from grader.insight.failures import failure_groups
    from grader.reports.class_table import print_class
    from grader.reports.insights import print_groups, print_rates
    from grader.reports.scorecard import print_scorecard

    console = terminal()
    if not each:
        print_class(console, found)
        print_rates(console, found)
        largest = [group for group in failure_groups(found) if len(group.members) > 1][:5]
        return print_groups(console, largest, typical_members(book, largest))
    for card in found.scorecards:
        print_scorecard(console, card, found.title)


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
    import json

    from grader.gradebook.decisions import Marker
    from grader.gradebook.history import events
    from grader.intake.locate import is_safe_name
    from grader.reports.pages import file_names
    from grader.reports.scorecard import labelled
    from grader.workflows.stored import open_book

    from .marking import standing

    with open_book(find_course(root).lab(lab_name)) as book:
        who = book.find(student).id
        if out:
            if out.exists() and any(out.iterdir()):
                raise UserError(f"{out} is not empty. Choose a new folder.")
            attempt = Marker(book, "").attempt(who, number)
            for folder, work in (("graded", attempt.work), ("original", attempt.originals)):
                files = book.store.files(work)
                plain = file_names(files)
                fits = len({name.casefold() for name in files}) == len(files)
                deliver(
                    [
                        (n if fits and is_safe_name(n) else plain[n], data)
                        for n, data in files.items()
                    ],
                    out / folder,
                    "",
                )
        found = events(book, who)
        if form == "json":
            rows = [
                {"at": event.at.isoformat(" "), "kind": event.kind, "text": event.text}
                for event in found
            ]
            return click.echo(
                json.dumps({"schema": 1, "lab": book.lab.name, "id": who, "events": rows})
            )
        console = terminal()
        for event in found:
            console.print(labelled(f"{event.at:%Y-%m-%d %H:%M} {event.kind:<9}", event.text, "dim"))
        say(standing(book, who))
