"""One student's scorecard, in the terminal. Whatever a student wrote goes in as Text, never as markup."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from grader.formats.text import inert, plural, points, shorten
from grader.model import PartResult, Scorecard

from .feedback import OUTCOME_WORDS, STATUS_WORDS, Fold, facts, folds, hint_for

_FOLDS_SHOWN = 3
_STYLES = {"expected": "green", "actual": "red", "": "bold red", "printed": "dim"}


def plain(text: str, style: str = "") -> Text:
    return Text(inert(text), style)


def symbols(console: Console) -> dict[str, str]:
    fancy = {"pass": "✓", "fail": "✗", "open": "·", "full": "█", "empty": "░"}
    return fancy if console.encoding.startswith("utf") else dict(zip(fancy, "+x.#.", strict=True))


def labelled(label: str, text: str, style: str, indent: int = 0) -> RenderableType:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style=style, no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(plain(label), plain(text))
    return Padding(grid, (0, 0, 0, indent), expand=False)


def print_scorecard(
    console: Console, card: Scorecard, title: str, *, at_home: bool = False
) -> None:
    who = (
        ""
        if at_home
        else f": {card.student.name or ''} ({card.student.id})"
        if card.student.name
        else f": {card.student.id}"
    )
    console.print(Rule(plain(f"{title}{who}", "bold"), align="left", style="dim"))
    for note in card.notes:
        console.print(labelled("Note", note, "yellow"))
    for flag in card.flags:
        console.print(labelled("Staff", flag, "magenta"))
    if card.status != "graded":
        console.print(Text(f"No score: {STATUS_WORDS[card.status]}.", "bold"))
    else:
        for part in card.parts:
            for renderable in _part(part, symbols(console), console.width, at_home):
                console.print(renderable)
        console.print()
        for adjustment in card.adjustments:
            console.print(labelled(points(adjustment.points), adjustment.reason, "red"))
        console.print(_total(card, at_home))
    for comment in card.comments:
        console.print(labelled("Comment", comment, "cyan"))


def _total(card: Scorecard, at_home: bool) -> Text:
    unchecked = [
        part.max_score for part in card.parts if at_home and part.score is None and not part.bonus
    ]
    most = card.max_score - sum(unchecked)
    style = "bold green" if (card.score or 0) >= most else "bold"
    line = Text(
        f"{'Public tests' if at_home else 'Score'}: {points(card.score)} / {points(most)}", style
    )
    if not at_home and not card.complete:
        line.append(
            f"  so far; {plural(sum(part.score is None for part in card.parts), 'part')} to be marked",
            "not bold",
        )
    return line.append("  out of date: the lab has changed since", "yellow") if card.stale else line


def _part(
    part: PartResult, signs: dict[str, str], width: int, at_home: bool
) -> Iterator[RenderableType]:
    sign, style = (
        ("open", "dim")
        if part.score is None
        else ("pass", "green")
        if part.passed
        else ("fail", "red")
    )
    passed = sum(result.outcome.word == "passed" for result in part.tests)
    summary = f"{passed} of {len(part.tests)} passed" if part.tests else ""
    if part.score is None and not part.tests:
        summary = (
            "marked by hand" if part.manual else "hidden tests only" if at_home else "no result"
        )
    row = Table.grid(padding=(0, 1), expand=True)
    row.add_column(ratio=1, overflow="fold")
    row.add_column(justify="right", no_wrap=True)
    row.add_column(justify="right", no_wrap=True, min_width=11)
    name = Text.assemble(
        (f"{signs[sign]} ", style), plain(part.name, "bold"), (" (bonus)" * part.bonus, "dim")
    )
    row.add_row(
        name, Text(summary, "dim"), Text(f"{points(part.score)} / {points(part.max_score)}", style)
    )
    yield row
    if part.mark:
        yield labelled(
            "Marked",
            f"by {part.mark.author}: {part.mark.reason}" if part.mark.author else "by hand",
            "cyan",
            2,
        )
    groups = folds(part)
    for fold in groups[:_FOLDS_SHOWN]:
        yield from _fold(fold, signs, width)
    if rest := sum(1 + len(fold.others) for fold in groups[_FOLDS_SHOWN:]):
        yield Text(f"  and {plural(rest, 'more failure')}. Fix those above first.", "dim")
    unseen = Counter(
        r.outcome.word for r in part.tests if r.outcome.word != "passed" and not r.outcome.failure
    )
    for word, count in unseen.items():
        yield Text(
            f"  {signs['fail']} {plural(count, 'hidden test')}: {OUTCOME_WORDS.get(word, word)}",
            "red",
        )
    for note in part.notes:
        yield labelled("Note", note, "yellow", 2)
    if hint := hint_for(part):
        yield labelled("Hint", hint, "bold cyan", 2)
    if groups or unseen:
        yield Text()


def _fold(fold: Fold, signs: dict[str, str], width: int) -> Iterator[RenderableType]:
    test, outcome = fold.first.test, fold.first.outcome
    assert outcome.failure
    sign, style = (
        (signs["open"], "dim") if outcome.word == "not_checked" else (signs["fail"], "red")
    )
    if test.rule:
        yield labelled(sign, outcome.failure.cause, style, 2)
    else:
        yield labelled(sign, shorten(test.name, 600) + " (hidden)" * test.hidden, style, 2)
        yield Padding(plain(outcome.failure.cause, "bold"), (0, 0, 0, 4), expand=False)
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="dim", no_wrap=True, min_width=8)
    grid.add_column(overflow="fold")
    rows = facts(fold.first)
    for label, text in rows:
        # Beside a marked difference, lines are cut and not wrapped, so that the mark stays under its place.
        cut = label in ("expected", "actual") and outcome.failure.differs_at is not None
        grid.add_row(
            label, Text(shorten(text, max(60, width - 14)) if cut else text, _STYLES.get(label, ""))
        )
    if rows:
        yield Padding(grid, (0, 0, 0, 4), expand=False)
    if outcome.failure.picture:
        picture = plain(outcome.failure.picture)
        picture.highlight_regex(r"\[[^\[\],]{1,8}\]", "bold white on red")
        picture.highlight_regex(r"\([^(),]{1,8}\)", "bold black on yellow")
        yield Padding(picture, (0, 0, 0, 4), expand=False)
    if fold.others:
        yield Text(f"    {plural(len(fold.others), 'more test')} failed in the same way.", "dim")
