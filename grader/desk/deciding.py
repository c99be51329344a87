"""Stores what a page decides, unless that would overwrite something that its reader hasn't seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from grader.formats.text import inert, listed
from grader.gradebook.book import Book
from grader.gradebook.clashes import Clash, clashes
from grader.gradebook.decisions import Marker
from grader.gradebook.history import describe
from grader.gradebook.store import Store
from grader.model.decisions import AnyDecision

from .visit import field, number_field, people_in, visit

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
    if found := clashes(marker.made, unseen):
        raise _question_about(found, book, unseen[-1].number)


def unseen_decisions(store: Store, lab: str) -> list[AnyDecision]:
    """Those made since the page was drawn, other than from that page."""
    own = field("own").split(",")
    later = store.decisions_after(number_field("seen"))
    return [each for its_lab, each in later if its_lab == lab and str(each.action) not in own]


def _question_about(found: list[Clash], book: Book, seen: int) -> Question:
    author, lab = visit().author, book.lab.name
    for ours, theirs in found:
        if theirs.author != author:
            words = f"{author} was changing this at the same time as you: {describe(ours)}."
            visit().desk.records.notify(theirs.author, lab, theirs.student, words)
    lines = [_with_its_student(theirs, book) for _, theirs in found]
    lines.append(f"Yours, which is not saved yet: {_with_its_reason(found[0].ours)}")
    others = listed(sorted({theirs.author for _, theirs in found}))
    words = f"{others} changed this after you opened it."
    return Question(words, "Save mine", "Keep theirs", {"seen": seen}, lines, discards=True)


def _with_its_student(decision: AnyDecision, book: Book) -> str:
    student = book.students.get(decision.student)
    whose = people_in(book.lab.name).name(student) if student else "The rubric"
    return f"{whose}, by {decision.author}: {_with_its_reason(decision)}"


def _with_its_reason(decision: AnyDecision) -> str:
    return describe(decision) + (f" ({decision.reason})." if decision.reason else ".")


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
