"""The rubric's items: making them, and changing them for everyone."""

from __future__ import annotations

import flask

from grader.errors import UserError
from grader.formats.text import points
from grader.gradebook.book import Book
from grader.gradebook.itemising import make_item
from grader.gradebook.items import listed_items
from grader.model import digest
from grader.workflows.items import Effect, NotAgreed, items_in_use, revise
from grader.workflows.stored import open_book

from .deciding import Answer, Question, deciding, saved
from .visit import course, field, handle_field, page, people_in

routes = flask.Blueprint("items", __name__)


@routes.get("/labs/<name>/items")
def every(name: str) -> str:
    lab = course().lab(name)
    with open_book(lab) as book:
        items = items_in_use(book)
    return page(
        "items.html", lab=lab, seen=book.last_decision, items=items, listed=listed_items(lab)
    )


@routes.post("/labs/<name>/items")
def make(name: str) -> Answer:
    with open_book(course().lab(name), writing=True) as book, deciding(book) as marker:
        make_item(marker, handle_field("part"), field("text"), field("points") or "0")
    return saved(marker)


@routes.post("/labs/<name>/items/<key>")
def change(name: str, key: str) -> Answer:
    new = None if field("remove") else (field("text"), field("points") or "0")
    with open_book(course().lab(name), writing=True) as book, deciding(book) as marker:
        item = book.items().get(key)
        if item is None:
            raise UserError("That item has been removed from the rubric.")
        try:
            revise(marker, item, new, lambda effect: field("agreed") == _fingerprint(effect))
        except NotAgreed as refusal:
            yes = "Change it for everyone" if new else "Take it off everyone"
            raise _question(book, refusal.effect, yes) from None
    return saved(marker)


def _fingerprint(effect: Effect) -> str:
    """A yes holds only for the moves that were shown."""
    return digest(repr(effect))


def _question(book: Book, effect: Effect, yes: str) -> Question:
    people = people_in(book.lab.name)
    lines = [
        f"{people.name(book.students[move.student])}: {points(move.before)} → {points(move.after)}"
        for move in effect.moves
    ]
    return Question(effect.summary, yes, "Cancel", {"agreed": _fingerprint(effect)}, sorted(lines))
