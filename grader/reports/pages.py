"""The HTML pages: a student's, the class's and the similar pairs'. None needs a network."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import mean, median

from grader.insight.failures import FilesOf, failure_groups
from grader.insight.fixes import common_fixes, one_edit_away
from grader.insight.rates import pass_rates
from grader.insight.similarity import Pair
from grader.model import Report, Scorecard

from .feedback import folds
from .markup import inline_script, listings, render
from .pointers import pointers
from .stamps import Stamp

_GROUPS_SHOWN = 12
_PAIRS_SHOWN = 5


def student_page(
    report: Report,
    card: Scorecard,
    files: Mapping[str, bytes],
    *,
    index: str = "",
    at_home: bool = False,
) -> bytes:
    """`index` is the way back to the class page, if there is one."""
    return render(
        "student.html",
        Stamp.of(report.lab, for_students=report.for_students),
        report=report,
        card=card,
        code=listings(files),
        remarks=_remarks(card),
        index=index,
        at_home=at_home,
        **inline_script("stepper.js"),
    )


def _remarks(card: Scorecard) -> dict[tuple[str, int], dict[str, str]]:
    """For each file and line that is blamed: each cause, and the first test that shows it."""
    remarks: dict[tuple[str, int], dict[str, str]] = {}
    for part in card.parts:
        for fold in folds(part):
            failure = fold.first.outcome.failure
            if failure and failure.line:
                causes = remarks.setdefault((failure.file, failure.line), {})
                causes.setdefault(failure.cause, fold.first.test.name)
            for remark in failure.remarks if failure else ():
                remarks.setdefault((remark.file, remark.line), {})[remark.text] = ""
    for pointer in pointers(card.diagnosis):
        for suspect, advice in pointer.lines:
            text = f"The mistake may be here. {advice}".strip()
            remarks.setdefault((suspect.file, suspect.line), {})[text] = ""
    return remarks


def class_page(
    report: Report, links: Mapping[str, str], files_of: FilesOf, pairs: Sequence[Pair]
) -> bytes:
    """For staff only. `links` has the address of each student's page."""
    scores = [card.score for card in report.scorecards if card.score is not None]
    averages = {"Mean": mean(scores), "Median": median(scores)} if scores else {}

    groups = [group for group in failure_groups(report) if len(group.members) > 1 or group.mistake]
    shown = []
    for group in groups[:_GROUPS_SHOWN]:
        typical = group.typical(files_of)
        shown.append((group, typical, listings(files_of(typical))))

    return render(
        "class.html",
        Stamp("staff", report.lab),
        report=report,
        links=links,
        graded=len(scores),
        averages=averages,
        rates=pass_rates(report),
        fixes=common_fixes(report)[:_GROUPS_SHOWN],
        near=one_edit_away(report),
        groups=shown,
        more_groups=len(groups) - len(shown),
        pairs=pairs[:_PAIRS_SHOWN],
        **inline_script("table.js"),
    )


def similarity_page(title: str, pairs: Sequence[Pair], index: str = "") -> bytes:
    stamp = Stamp("staff", "")
    return render("similar.html", stamp, title=title, pairs=pairs, code_of=listings, index=index)
