"""Rubric items: lists them, gives them, and changes them for everyone after showing who moves."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from grader.course import Lab
from grader.errors import UserError, suggestion
from grader.formats.text import plural
from grader.gradebook.book import Book
from grader.gradebook.changes import Move
from grader.gradebook.decisions import Marker
from grader.gradebook.itemising import (
    change_item,
    find_item,
    give_item,
    holders,
    make_item,
    remove_item,
    take_item,
)
from grader.model import Scorecard
from grader.model.decisions import AppliedItem, in_force
from grader.model.lab import Item

from .mark import for_each
from .stored import open_book


class Effect(NamedTuple):
    holders: int
    moves: list[Move]

    @property
    def summary(self) -> str:
        moved = plural(len(self.moves), "score") if self.moves else "no score"
        return f"It is given to {plural(self.holders, 'student')}, and {moved} will move."


class NotAgreed(UserError):
    """Nothing was changed, since nobody has agreed to this effect."""

    def __init__(self, effect: Effect) -> None:
        super().__init__("Nothing was changed. To go ahead, add --yes.")
        self.effect = effect


def items_in_use(book: Book) -> list[tuple[Item, int]]:
    """Each with how many students have it, in the order of the parts."""
    order = {part.name: at for at, part in enumerate(book.lab.parts)}
    items = sorted(book.items().values(), key=lambda item: order.get(item.part, len(order)))
    return [(item, len(holders(book, item))) for item in items]


def revise(
    marker: Marker, item: Item, new: tuple[str, str] | None, agrees: Callable[[Effect], bool]
) -> Effect:
    """`new` is its text and its points as typed. With None, it is removed.

    Raises NotAgreed, which makes the caller's transaction take it all back.
    """
    book = marker.book
    before = {who: book.scorecard(who).score for who in holders(book, item)}
    if new is None:
        remove_item(marker, item)
    else:
        change_item(marker, item, *new)
    moves = [Move(who, score, book.scorecard(who).score, []) for who, score in before.items()]
    effect = Effect(len(before), [move for move in moves if move.before != move.after])
    if effect.holders and not agrees(effect):
        raise NotAgreed(effect)
    return effect


def set_item(
    lab: Lab,
    part: str,
    text: str,
    *,
    points: str | None,
    new_text: str | None,
    author: str,
    agrees: Callable[[Effect], bool],
) -> Effect:
    """Make it, or change it. With neither points nor a new text, remove it."""
    with open_book(lab, writing=True) as book:
        marker = Marker(book, author)
        if find_item(book, part, text) is None and points is not None and new_text is None:
            make_item(marker, part, text, points)
            return Effect(0, [])
        item = _item(book, part, text)
        if points is None and new_text is None:
            return revise(marker, item, None, agrees)
        value = f"{float(item.points):.9f}" if points is None else points
        return revise(marker, item, (new_text or item.text, value), agrees)


def apply_item(
    lab: Lab, student: str, part: str, text: str, *, clear: bool, author: str
) -> list[Scorecard]:
    def decide(marker: Marker, who: str) -> None:
        if not clear:
            give_item(marker, who, _item(marker.book, part, text))
            return
        given = in_force(marker.book.decisions_on(who), AppliedItem).values()
        gone = [each.id for each in given if (each.part, each.text) == (part, text)]
        take_item(marker, who, gone[0] if gone else _item(marker.book, part, text).id)

    return for_each(lab, student, author, decide)


def _item(book: Book, part: str, text: str) -> Item:
    if item := find_item(book, part, text):
        return item
    parts = [each.name for each in book.lab.parts]
    if part not in parts:
        raise UserError(f"{book.lab.name} has no part '{part}'. {suggestion(part, parts)}")
    known = [item.text for item in book.items().values() if item.part == part]
    raise UserError(f"'{part}' has no item '{text}'. {suggestion(text, known)}")
