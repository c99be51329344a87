"""Stores what a page decides, unless that would overwrite something that its reader hasn't seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from grader.formats.text import inert
from grader.gradebook.book import Book
from grader.gradebook.clashes import Clash, refuse_clashes
from grader.gradebook.decisions import Marker
from grader.gradebook.history import describe
from grader.gradebook.store import Store
from grader.model.decisions import AnyDecision

from .visit import field, number_field, visit

Answer = dict[str, Any]


@dataclass
class Question(Exception):
    """Nothing was stored. If the reader says yes, the page sends it again, with `again` added."""

    words: str
    yes: str
    no: str
    again: dict[str, object]
    lines: Sequence[str] = ()
    discards: bool = False
    """A no also drops what was typed."""

    def as_json(self) -> Answer:
        return {
            "question": inert(self.words),
            "lines": [inert(line) for line in self.lines],
            "yes": self.yes,
            "no": self.no,
            "again": self.again,
            "discards": self.discards,
        }


@contextmanager
def deciding(book: Book) -> Iterator[Marker]:
    """Use it inside a transaction, which a Question takes back."""
    marker = Marker(book, visit().author)
    unseen = unseen_decisions(book.store, book.lab.name)
    yield marker
    try:
        refuse_clashes(marker.made, unseen)
    except Clash as clash:
        raise _question_about(clash, book.lab.name, unseen) from None


def unseen_decisions(store: Store, lab: str) -> list[AnyDecision]:
    """Those made since the page was drawn, other than from that page."""
    own = field("own").split(",")
    later = store.decisions_after(number_field("seen"))
    return [each for its_lab, each in later if its_lab == lab and str(each.action) not in own]


def _question_about(clash: Clash, lab: str, unseen: list[AnyDecision]) -> Question:
    author, theirs = visit().author, clash.theirs
    if theirs.author != author:
        words = f"{author} was changing this at the same time as you: {describe(clash.ours)}."
        visit().desk.records.notify(theirs.author, lab, theirs.student, words)
    lines = [f"Their reason: {theirs.reason}"] if theirs.reason else []
    lines.append(f"Yours, which is not saved yet: {describe(clash.ours)}.")
    again: dict[str, object] = {"seen": unseen[-1].number}
    return Question(str(clash), "Save mine", "Keep theirs", again, lines, discards=True)


def require_same_work(book: Book, who: str) -> None:
    work = book.scorecard(who).work
    if field("work") != work:
        raise Question(
            "This student's files have changed since you opened them. Nothing is saved yet.",
            yes="Save it on the new files",
            no="Let me read them first",
            again={"work": work},
        )


def saved(marker: Marker, words: str = "Saved.", go: str = "") -> Answer:
    """`go` is the page to show next, if it is another."""
    return {"said": inert(words), "action": marker.action if marker.made else 0, "go": go}
