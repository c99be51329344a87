"""The term's pages: the class's, for staff, and each student's."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import mean, median

from grader.model.term import TermCard, TermReport
from grader.reports.markup import inline_script, render
from grader.reports.stamps import TERM, Stamp

from . import words


def term_page(term: TermReport, links: Mapping[str, str]) -> bytes:
    """`links` has the address of each student's page."""
    totals = [card.percent for card in term.cards if card.percent is not None]
    return render(
        "term.html",
        Stamp("staff", TERM),
        term=term,
        words=words,
        links=links,
        students=[card for card in term.cards if not card.student.doubt],
        averages={"mean": mean(totals), "median": median(totals)} if totals else {},
        **inline_script("table.js"),
    )


def account_page(term: TermReport, card: TermCard, *, index: str = "") -> bytes:
    """`index` is the way back to the class's page, if there is one."""
    stamp = Stamp.of(TERM, for_students=term.for_students)
    return render("account.html", stamp, term=term, card=card, words=words, index=index)
