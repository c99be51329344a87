"""groups and similar."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .common import (
    ANY_PATH,
    EXISTING,
    course_option,
    deliver,
    find_course,
    format_option,
    say,
    terminal,
)

if TYPE_CHECKING:
    from collections.abc import Sequence

    from grader.gradebook.book import Book
    from grader.insight.failures import Group


def typical_members(book: Book, groups: Sequence[Group]) -> list[str]:
    return [
        group.typical(lambda card: sum(map(len, book.store.files(card.work).values()))).student.id
        for group in groups
    ]


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.option(
    "--top", type=click.IntRange(1), default=20, show_default=True, help="How many groups."
)
@format_option
@course_option
def groups(lab_name: str, top: int, form: str, root: Path | None) -> None:
    """Show who fails the same tests in the same way."""
    from grader.insight.failures import failure_groups
    from grader.reports.feedback import message
    from grader.reports.insights import print_groups
    from grader.workflows.stored import open_book

    with open_book(find_course(root).lab(lab_name)) as book:
        found = failure_groups(book.report())[:top]
        typical = typical_members(book, found)
    if form == "json":
        rows = [
            {
                "id": group.id, "part": group.part, "size": len(group.members), "typical": example,
                "students": [card.student.id for card in group.members],
                "tests": [result.test.name for result in group.failed], "message": message(group.failed[0]),
                "mistake": group.mistake and group.mistake.name,
            }
            for group, example in zip(found, typical, strict=True)
        ]  # fmt: skip
        return click.echo(json.dumps({"schema": 1, "lab": book.lab.name, "groups": rows}))
    print_groups(terminal(), found, typical)
    say(
        f"\nAnswer a whole group: grader comment {lab_name} {found[0].id} TEXT"
        if found
        else "Nobody fails a test."
    )


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.option(
    "--earlier",
    type=EXISTING,
    multiple=True,
    help="An earlier term's course folder or download. Repeatable.",
)
@click.option(
    "--top", type=click.IntRange(1), default=30, show_default=True, help="How many pairs."
)
@click.option("--format", "form", type=click.Choice(["text", "json", "html"]), default="text")
@click.option("--out", type=ANY_PATH, help="Where the JSON or the page goes.")
@course_option
def similar(
    lab_name: str,
    earlier: tuple[Path, ...],
    top: int,
    form: str,
    out: Path | None,
    root: Path | None,
) -> None:
    """Rank pairs of similar submissions. Changes no grade."""
    from grader.workflows.similar import compare_class
    from grader.workflows.stored import open_book

    with open_book(lab := find_course(root).lab(lab_name)) as book:
        pairs, compared = compare_class(book, earlier, top)
    if form == "json":
        rows = [
            {"students": [work.student for work in pair.works], "score": round(pair.score, 3),
             "overlap": round(pair.overlap, 3), "lines": [sorted(lines) for lines in pair.lines]}
            for pair in pairs
        ]  # fmt: skip
        document = json.dumps({"schema": 1, "lab": lab.name, "compared": compared, "pairs": rows})
        deliver([("", f"{document}\n".encode())], out, "similar.json")
    elif form == "html" or out:
        from grader.reports.site import similarity_page

        deliver([("", similarity_page(lab.title, pairs))], out, "similar.html")
    else:
        from grader.reports.insights import print_pairs

        print_pairs(terminal(), pairs)
    sys.stdout.flush()
