"""A whole class, in the terminal."""

from __future__ import annotations

import textwrap
from collections import Counter
from statistics import mean, median

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.rule import Rule
from rich.text import Text

from grader.formats.text import inert, plural, points, shorten
from grader.model import Report, Scorecard

from .feedback import STATUS_WORDS, distribution, unmarked, who_needs_a_person
from .scorecard import labelled, plain, symbols

_MOST_ROWS = 300
_MOST_LISTED = 40


def heading(console: Console, text: str) -> None:
    console.print()
    console.print(Rule(plain(text, "bold"), align="left", style="dim"))


def print_class(console: Console, report: Report) -> None:
    cards = report.scorecards
    console.print(
        Rule(
            plain(f"{report.title}: {plural(len(cards), 'student')}", "bold"),
            align="left",
            style="dim",
        )
    )
    if len(cards) > _MOST_ROWS:
        console.print(
            Text(
                "Too many for a table here. See them all with --format csv or --format html.", "dim"
            )
        )
    elif cards:
        _print_table(console, report)
    _print_distribution(console, report)
    _print_who_needs_a_person(console, report)


def _print_table(console: Console, report: Report) -> None:
    """Laid out by hand: rich's Table takes a millisecond a row."""
    cards = report.scorecards
    names = [
        inert(f"{card.student.id} {card.student.name or ''}".strip()).replace("\n", " ")
        for card in cards
    ]
    name_width = min(28, max(7, *map(cell_len, names)))
    parts = cards[0].parts
    room = (console.width - name_width - 9) // len(parts) - 1
    headers = [
        textwrap.wrap(
            inert(part.name).replace("_", " ") if len(part.name) > room else inert(part.name),
            max(room, 5),
        )[:2]
        for part in parts
    ]
    widths = [max(5, *map(cell_len, lines or [""])) for lines in headers] if room >= 5 else []
    for row in (-2, -1):
        cells = [
            (lines[row] if len(lines) >= -row else "").rjust(w)
            for lines, w in zip(headers, widths, strict=False)
        ]
        line = " ".join(
            [
                ("Student" if row == -1 else "").ljust(name_width),
                *cells,
                f"{'Score' * (row == -1):>7}",
            ]
        )
        if line.strip():
            console.print(Text(line.rstrip(), "bold"))
    most = [points(part.max_score).rjust(width) for part, width in zip(parts, widths, strict=False)]
    console.print(
        Text(" ".join(["out of".ljust(name_width), *most, f"{points(report.max_score):>7}"]), "dim")
    )
    lines = []
    for name, card in zip(names, cards, strict=True):
        lines.append(
            Text(set_cell_size(shorten(name, name_width), name_width)).append_text(
                _scores(card, widths)
            )
        )
    console.print(Text("\n").join(lines))
    if any(card.adjustments for card in cards):
        console.print(Text("* after an unmet requirement, a cap or lateness", "dim"))


def _scores(card: Scorecard, widths: list[int]) -> Text:
    if card.score is None:
        return Text(
            f"   {STATUS_WORDS[card.status]}", "dim" if card.status == "excused" else "yellow"
        )
    line = Text()
    for part, width in zip(card.parts, widths, strict=False):
        style = (
            "dim"
            if part.score is None
            else "green"
            if part.passed
            else "yellow"
            if part.score
            else "red"
        )
        line.append(f" {points(part.score):>{width}}", style)
    return line.append(f" {points(card.score):>7}{'*' * bool(card.adjustments)}", "bold")


def _print_distribution(console: Console, report: Report) -> None:
    scores = [card.score for card in report.scorecards if card.score is not None]
    others = Counter(STATUS_WORDS[card.status] for card in report.scorecards if card.score is None)
    heading(console, "Scores")
    bands = distribution(report, 5)
    tallest = max(count for _, count in bands)
    for label, count in reversed(bands) if scores else ():
        bar = symbols(console)["full"] * -(
            -count * min(50, console.width - 20, tallest * 4) // tallest
        )
        console.print(
            Text.assemble((f"{label:>7} ", "dim"), (bar, "cyan"), f" {count}" if count else "")
        )
    summary = [f"{len(scores):,} graded"]
    summary += (
        [f"mean {points(mean(scores))}", f"median {points(median(scores))}"] if scores else []
    )
    console.print(
        Text(
            "; ".join([", ".join(summary), *(f"{word}: {count}" for word, count in others.items())])
        )
    )


def _print_who_needs_a_person(console: Console, report: Report) -> None:
    rows = who_needs_a_person(report)
    if rows or unmarked(report):
        heading(console, "Needs a person")
    for card, reason in rows[:_MOST_LISTED]:
        console.print(labelled(shorten(card.student.id, 28), reason, "bold yellow"))
    if len(rows) > _MOST_LISTED:
        console.print(Text(f"and {len(rows) - _MOST_LISTED} more", "dim"))
    for name, count in unmarked(report).items():
        console.print(plain(f"'{name}' is still to be marked for {plural(count, 'student')}."))
