"""Pass rates, failure groups and similar pairs, compactly in the terminal."""

from __future__ import annotations

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from grader.formats.text import plural, shorten
from grader.insight.failures import Group, pass_rates
from grader.insight.similarity import Pair
from grader.model import Failure, Report

from .class_table import heading
from .scorecard import labelled, plain, symbols


def print_rates(console: Console, report: Report) -> None:
    rates, signs = pass_rates(report), symbols(console)
    if rates:
        heading(console, "Pass rates")
    for rate in rates:
        filled = round(20 * rate.share)
        bar = (signs["full"] * filled, "green"), (signs["empty"] * (20 - filled), "dim")
        console.print(Text.assemble(*bar, f" {rate.share:4.0%} ", plain(shorten(rate.name, 50))))
    suspects = [test for rate in rates for test in rate.tests if test.suspicion]
    for test in suspects[:5]:
        console.print(
            labelled("Check the test", f"{shorten(test.name, 80)}. {test.suspicion}", "yellow")
        )
    if suspects[5:]:
        console.print(Text(f"and {len(suspects) - 5} more like those", "dim"))


def print_groups(console: Console, groups: Sequence[Group], typical: Sequence[str]) -> None:
    if groups:
        heading(console, "Failure groups")
    for group, example in zip(groups, typical, strict=True):
        result = group.failed[0]
        failure = result.outcome.failure or Failure("")
        title = f"{plural(len(group.members), 'student')} in {group.part}, such as {example}"
        console.print(Text.assemble(plain(title, "bold"), (f"  {group.id}", "dim")))
        call = shorten(failure.call if 0 < len(failure.call) < 100 else result.test.name, 100)
        values = f" gives {shorten(failure.actual, 40)}, not {shorten(failure.expected, 40)}"
        text = call + values if failure.actual and failure.expected else f"{call}: {failure.cause}"
        console.print(labelled("", failure.cause if result.test.rule else text, "", 1))
        if group.mistake:
            console.print(labelled("Known mistake:", group.mistake.hint, "cyan", 2))


def print_pairs(console: Console, pairs: Sequence[Pair]) -> None:
    if not pairs:
        console.print("No two submissions share uncommon code.")
        return
    console.print(Text("  #  Score  Overlap  Students", "bold"))
    for rank, pair in enumerate(pairs, 1):
        names = " and ".join(work.student for work in pair.works)
        console.print(labelled(f"{rank:>3}  {pair.score:5.2f}  {pair.overlap:7.0%} ", names, ""))
    console.print(
        Text("Short programs can be alike by chance. Read them: --format html --out FILE", "dim")
    )
