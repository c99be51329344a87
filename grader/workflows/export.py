"""A stored report, in whichever format was asked for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UserError
from grader.gradebook.book import Book
from grader.model import Report, Scorecard
from grader.reports.lms_gradebooks import PLATFORMS, Filling, fill_template
from grader.reports.spreadsheets import export_warnings, exported_score, lab_csv

Files = Iterable[tuple[str, bytes]]
"""A folder's worth of files, or one file with no name."""


@dataclass(frozen=True)
class Request:
    form: str
    for_one: bool = False
    template: Path | None = None
    column: str | None = None
    rescale: str | None = None
    zero: Collection[str] = ()


def export(book: Book, report: Report, request: Request, warn: Callable[[str], None]) -> Files:
    form = request.form
    if form in ("csv", "gradescope", *PLATFORMS):
        for warning in export_warnings(report, request.zero):
            warn(warning)
    if form == "json":
        from grader.reports.as_json import render_json

        return [("", "".join(render_json(report)).encode())]
    if form == "csv":
        return [("", lab_csv(report, request.zero))]
    if form == "junit":
        from grader.reports.autograders import junit_xml

        return [("", junit_xml(report))]
    if form in PLATFORMS:
        content, warnings = _for_platform(book, report, request)
        for warning in warnings:
            warn(warning)
        return [("", content)]
    if form == "html" and not report.for_students and not request.for_one:
        return _site(book, report)
    return _one_each(book, report, request)


def _site(book: Book, report: Report) -> Iterator[tuple[str, bytes]]:
    from grader.reports.pages import file_names
    from grader.reports.site import class_page, similarity_page

    from .similar import compare_class

    links = {who: f"students/{name}.html" for who, name in file_names(book.students).items()}
    pairs, _ = compare_class(book)
    yield "index.html", class_page(report, links, lambda card: book.store.files(card.work), pairs)
    yield "similar.html", similarity_page(report.title, pairs, "index.html")
    for card in report.scorecards:
        yield links[card.student.id], _page(book, report, card, "../index.html")


def _page(book: Book, report: Report, card: Scorecard, index: str = "") -> bytes:
    from grader.reports.pages import student_page

    return student_page(report, card, book.store.files(card.work) if card.work else {}, index=index)


def _for_platform(book: Book, report: Report, request: Request) -> tuple[bytes, list[str]]:
    from grader.intake.roster import read_class_list, student_in
    from grader.reports.feedback_files import feedback_zip

    if report.for_students and not request.template and request.form in ("moodle", "brightspace"):
        return feedback_zip(report, request.form, lambda card: _page(book, report, card))
    if request.template is None:
        raise UserError(
            f"Export the gradebook from {request.form.title()}, and give that file as --template."
        )
    table = read_class_list(request.template)
    people = [student_in(table, line, row) for line, row in table.rows]
    return fill_template(
        report, table, people, Filling(request.form, request.column, request.rescale, request.zero)
    )


def _one_each(book: Book, report: Report, request: Request) -> Iterator[tuple[str, bytes]]:
    from grader.reports.autograders import gradescope_results
    from grader.reports.feedback import STATUS_WORDS, for_students
    from grader.reports.feedback_files import feedback_text
    from grader.reports.pages import file_names

    names = file_names(card.student.id for card in report.scorecards)
    for card in (for_students(report) if request.form == "gradescope" else report).scorecards:
        name = names[card.student.id]
        if request.form == "html":
            path, content = f"{name}.html", _page(book, report, card)
        elif request.form == "text":
            path, content = f"{name}.txt", feedback_text(report, card)
        elif (score := exported_score(card, request.zero)) is not None:
            path, content = f"{name}/results.json", gradescope_results(card, score)
        elif request.for_one:
            raise UserError(
                f"{card.student.id} has no score ({STATUS_WORDS[card.status]}), and Gradescope needs one."
            )
        else:
            continue
        yield "" if request.for_one else path, content
