"""Makes, changes and gives rubric items."""

from __future__ import annotations

from fractions import Fraction

from grader.course.items import item_id
from grader.errors import UserError, suggestion
from grader.formats.text import points, signed_number
from grader.model.decisions import WHOLE_CLASS, AppliedItem, RubricItem, in_force
from grader.model.lab import Item

from .book import Book
from .decisions import Marker
from .items import listed_items

_LONGEST_TEXT = 500


def find_item(book: Book, part: str, text: str) -> Item | None:
    """By its words, in any case."""
    wanted = (part, text.strip().casefold())
    return next((i for i in book.items().values() if (i.part, i.text.casefold()) == wanted), None)


def holders(book: Book, item: Item) -> list[str]:
    return [
        who for who in book.students if item.id in in_force(book.decisions_on(who), AppliedItem)
    ]


def make_item(marker: Marker, part: str, text: str, value: str) -> Item:
    """`value` is as a person typed it."""
    blank = Item(item_id(part, text, marker.action), part, "", Fraction(0))
    return change_item(marker, blank, text, value)


def change_item(marker: Marker, item: Item, text: str, value: str) -> Item:
    book = marker.book
    parts = {part.name: part for part in book.lab.parts}
    if item.part not in parts:
        advice = suggestion(item.part, parts)
        raise UserError(f"{book.lab.name} has no part '{item.part}'. {advice}")
    text = text.strip()
    if not 0 < len(text) <= _LONGEST_TEXT:
        raise UserError(f"An item needs words for the student, at most {_LONGEST_TEXT} characters.")
    if (twin := find_item(book, item.part, text)) and twin.id != item.id:
        raise UserError(f"'{item.part}' has the item '{twin.text}' already.")
    change, most = signed_number(value), parts[item.part].points
    if change is None:
        raise UserError(f"'{value}' is not a number of points. Write it like -2, +1.5 or 0.")
    if abs(change) > most:
        raise UserError(f"{value} is more than '{item.part}' has, which is {points(most)}.")
    listed = listed_items(book.lab).get(item.id)
    record = RubricItem(
        student=WHOLE_CLASS,
        id=item.id,
        part=item.part,
        text=text,
        points=change,
        listed_points=listed.points if listed else None,
    )
    marker.decide(record)
    return Item(item.id, item.part, text, change)


def remove_item(marker: Marker, item: Item) -> None:
    """From everyone who has it, and from the rubric unless the YAML lists it."""
    for who in holders(marker.book, item):
        take_item(marker, who, item.id)
    if item.id not in listed_items(marker.book.lab):
        marker.withdraw(WHOLE_CLASS, RubricItem, topic=item.id)


def give_item(marker: Marker, who: str, item: Item) -> None:
    work = marker.book.scorecard(who).work
    marker.decide(
        AppliedItem(
            student=who, id=item.id, part=item.part, text=item.text, points=item.points, work=work
        )
    )


def take_item(marker: Marker, who: str, item: str) -> None:
    """By its id, since it may have left the rubric."""
    if item in in_force(marker.book.decisions_on(who), AppliedItem):
        marker.withdraw(who, AppliedItem, topic=item)
