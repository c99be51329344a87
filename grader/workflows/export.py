"""A stored report, in whichever format was asked for.

To export a lab: `select_report`, then `check_destination` if it goes to disk, then `export`.
The pages are imported only where they are made, since Jinja is slow to import.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.gradebook.book import Book
from grader.gradebook.store import open_store
from grader.model import Report, Scorecard
from grader.reports.as_json import render_json
from grader.reports.feedback import STATUS_WORDS, for_students
from grader.reports.feedback_files import ZIP_PLATFORMS, feedback_text, feedback_zip
from grader.reports.file_names import file_names
from grader.reports.gradescope import gradescope_results
from grader.reports.junit import junit_xml
from grader.reports.lms_gradebooks import PLATFORMS, Filling, fill_template
from grader.reports.spreadsheets import course_csv, export_warnings, exported_score, lab_csv

from .stored import stored_report

File = tuple[str, bytes]
Files = Iterable[File]
"""A folder's worth of files, or one file with no name."""
Warn = Callable[[str], None]

_CLASS_PAGE = "index.html"
_ENDINGS = {"text": "txt", "json": "json", "html": "html", "junit": "xml"}
"""For the formats that are not CSV."""
_FORMATS_OF_GRADES = ("csv", "gradescope", *PLATFORMS)


@dataclass(frozen=True, kw_only=True)
class Request:
    form: str
    student: str | None = None
    """Only this student, and as one file."""
    for_students: bool = False
    template: Path | None = None
    column: str | None = None
    rescale: str | None = None
    zero: Collection[str] = ()
    """The statuses that are exported as 0."""

    @property
    def is_feedback_zip(self) -> bool:
        return self.for_students and self.form in ZIP_PLATFORMS and not self.template

    def default_name(self, lab_name: str) -> str:
        """For an export that is one file."""
        if self.form == "gradescope":
            return "results.json"
        if self.is_feedback_zip:
            return f"{lab_name}.zip"
        return f"{lab_name}.{_ENDINGS.get(self.form, 'csv')}"


def statuses_as_zero(*, missing: bool, errors: bool) -> list[str]:
    statuses = []
    if missing:
        statuses.append("missing")
    if errors:
        statuses.append("grader_error")
    return statuses


def select_report(book: Book, request: Request, warn: Warn) -> Report:
    """The scorecards that were asked for, with only what their readers may see."""
    only = [book.find(request.student).id] if request.student else None
    report = book.report(only)
    _warn_if_stale(report, warn)
    return for_students(report) if request.for_students else report


def check_destination(request: Request, out: Path | None) -> None:
    """Refuses a place where the export would do harm. None is standard output."""
    if out is None:
        if request.is_feedback_zip:
            raise UserError("Say where the zip goes: --out feedback.zip")
        return
    if request.for_students and (out / _CLASS_PAGE).exists():
        raise UserError(
            f"{out} holds a class page, which shows hidden tests. "
            "Keep students' feedback in another folder."
        )
    if request.template and out.resolve() == request.template.resolve():
        raise UserError(
            "--out would overwrite the template, which is your record of the old grades. "
            "Choose another name."
        )


def export(book: Book, report: Report, request: Request, warn: Warn) -> Files:
    """A folder's files are made as they are taken, so keep the book open until then."""
    form = request.form
    if form in _FORMATS_OF_GRADES:
        for warning in export_warnings(report, request.zero):
            warn(warning)
    if form == "json":
        return [("", "".join(render_json(report)).encode())]
    if form == "csv":
        return [("", lab_csv(report, request.zero))]
    if form == "junit":
        return [("", junit_xml(report))]
    if form in PLATFORMS:
        content, warnings = _for_platform(book, report, request)
        for warning in warnings:
            warn(warning)
        return [("", content)]
    if form == "html" and not request.for_students and not request.student:
        return _staff_pages(book, report)
    return _one_each(book, report, request)


def export_course(course: Course, zero: Collection[str], warn: Warn) -> bytes:
    """One CSV, with a column for each lab that has been graded."""
    with open_store(course.root) as store:
        stored = store.labs()
    if not stored:
        raise UserError("Nothing is stored yet. First run: grader grade LAB SUBMISSIONS")
    current = course.lab_names()
    for name in set(stored) - set(current):
        warn(f"Results are stored for {name}, which is no longer in the course. They are left out.")
    reports = [stored_report(course.lab(name)) for name in stored if name in current]
    for report in reports:
        _warn_if_stale(report, warn)
        for warning in export_warnings(report, zero):
            warn(f"{report.lab}: {warning}")
    return course_csv(reports, zero)


def _warn_if_stale(report: Report, warn: Warn) -> None:
    if stale := sum(card.stale for card in report.scorecards):
        warn(
            f"{stale} of these results are out of date: {report.lab} has changed since. "
            f"Run: grader grade {report.lab}"
        )


def _staff_pages(book: Book, report: Report) -> Iterator[File]:
    from grader.reports.pages import class_page, similarity_page

    from .similar import compare_class

    links = {who: f"students/{name}.html" for who, name in file_names(book.students).items()}
    pairs, _ = compare_class(book)
    yield _CLASS_PAGE, class_page(report, links, lambda card: book.store.files(card.work), pairs)
    yield "similar.html", similarity_page(report.title, pairs, index=_CLASS_PAGE)
    for card in report.scorecards:
        yield links[card.student.id], _page(book, report, card, index=f"../{_CLASS_PAGE}")


def _page(book: Book, report: Report, card: Scorecard, index: str = "") -> bytes:
    from grader.reports.pages import student_page

    files = book.store.files(card.work) if card.work else {}
    return student_page(report, card, files, index=index)


def _for_platform(book: Book, report: Report, request: Request) -> tuple[bytes, list[str]]:
    # Importing intake loads every reader of downloads.
    from grader.intake.roster import read_class_list, student_in

    if request.is_feedback_zip:
        return feedback_zip(report, request.form, lambda card: _page(book, report, card))
    if request.template is None:
        raise UserError(
            f"Export the gradebook from {request.form.title()}, and give that file as --template."
        )
    table = read_class_list(request.template)
    people = [student_in(table, line, row) for line, row in table.rows]
    how = Filling(
        platform=request.form,
        column=request.column,
        rescale=request.rescale,
        zero=request.zero,
    )
    return fill_template(report, table, people, how)


def _one_each(book: Book, report: Report, request: Request) -> Iterator[File]:
    if request.form == "gradescope":
        report = for_students(report)  # Gradescope may show them any of it.
    names = file_names(card.student.id for card in report.scorecards)
    for card in report.scorecards:
        name = names[card.student.id]
        if request.form == "html":
            path = f"{name}.html"
            content = _page(book, report, card)
        elif request.form == "text":
            path = f"{name}.txt"
            content = feedback_text(report, card)
        elif (score := exported_score(card, request.zero)) is not None:
            path = f"{name}/results.json"
            content = gradescope_results(card, score)
        elif request.student:
            raise UserError(
                f"{card.student.id} has no score ({STATUS_WORDS[card.status]}), "
                "and Gradescope needs one."
            )
        else:
            continue
        yield ("" if request.student else path), content
