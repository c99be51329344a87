"""Feedback to hand back: a text file for each student, or the zip that Moodle or Brightspace takes."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Callable

from msgspec.structs import replace

from grader.errors import UserError
from grader.model import Report, Scorecard, Student

from .spreadsheets import few


def feedback_text(report: Report, card: Scorecard) -> bytes:
    from rich.console import Console

    from .scorecard import print_scorecard

    console = Console(
        file=(text := io.StringIO()),
        width=80,
        color_system=None,
        markup=False,
        legacy_windows=False,
    )
    print_scorecard(console, card, report.title)
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines()).encode()


def feedback_zip(
    report: Report, platform: str, page: Callable[[Scorecard], bytes]
) -> tuple[bytes, list[str]]:
    """Each page goes under the name that the student's work had in the download. Gives the zip, and warnings."""
    by_source: dict[str, list[Scorecard]] = {}
    for card in report.scorecards:
        if (
            ("_assignsubmission_" in card.source) == (platform == "moodle")
            and card.source
            and not card.student.doubt
        ):
            by_source.setdefault(card.source, []).append(card)
    if not by_source:
        raise UserError(
            f"No submission came from a {platform.title()} download. Use --format html for a page each."
        )
    buffer, packed = io.BytesIO(), set()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for source, (first, *partners) in by_source.items():
            # A group shares one file, which must hold nothing that is one member's own.
            if all(replace(card, student=first.student) == first for card in partners):
                shared = replace(first, student=Student(first.group)) if partners else first
                archive.writestr(
                    f"{source}{'' if source.endswith(' - ') else '/'}feedback.html", page(shared)
                )
                packed |= {card.student.id for card in (first, *partners)}
    left = [
        card.student.id for card in report.scorecards if card.work and card.student.id not in packed
    ]
    warning = f"The zip has nothing for {few(left)}: not from that download, or marked apart from their group."
    return buffer.getvalue(), [warning] if left else []
