"""The class page for staff, and the page of similar pairs."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from statistics import mean, median

from markupsafe import Markup

from grader.formats.text import decode_text
from grader.insight.failures import failure_groups, pass_rates
from grader.insight.similarity import Pair
from grader.model import Report, Scorecard

from .pages import highlighted, render

_GROUPS_SHOWN = 12
FilesOf = Callable[[Scorecard], Mapping[str, bytes]]


def _code(files: Mapping[str, bytes]) -> dict[str, list[Markup]]:
    return {
        name: highlighted(decode_text(content))
        for name, content in files.items()
        if name.endswith(".py")
    }


def class_page(
    report: Report, links: Mapping[str, str], files_of: FilesOf, pairs: Sequence[Pair]
) -> bytes:
    scores = [card.score for card in report.scorecards if card.score is not None]
    groups = [group for group in failure_groups(report) if len(group.members) > 1 or group.mistake]
    typical = [
        group.typical(lambda card: sum(map(len, files_of(card).values())))
        for group in groups[:_GROUPS_SHOWN]
    ]
    script = (Path(__file__).parent / "html/table.js").read_text("utf-8")
    return render(
        "class.html",
        report=report,
        links=links,
        graded=len(scores),
        averages={"Mean": mean(scores), "Median": median(scores)} if scores else {},
        rates=pass_rates(report),
        groups=[
            (group, card, _code(files_of(card)))
            for group, card in zip(groups, typical, strict=False)
        ],
        more_groups=max(0, len(groups) - _GROUPS_SHOWN),
        pairs=pairs[:5],
        script=Markup(script),
        script_hash=base64.b64encode(sha256(script.encode()).digest()).decode(),
    )


def similarity_page(title: str, pairs: Sequence[Pair], index: str = "") -> bytes:
    return render("similar.html", title=title, pairs=pairs, code_of=_code, index=index)
