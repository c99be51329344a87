"""Finds who fails in the same way, and a typical member of each such group."""

from __future__ import annotations

from grader.gradebook.book import Book
from grader.insight.failures import Group, GroupExample, failure_groups
from grader.model import Report

_IN_SUMMARY = 5


def largest_groups(book: Book, top: int) -> list[GroupExample]:
    return _with_examples(book, failure_groups(book.report())[:top])


def groups_for_summary(book: Book, report: Report) -> list[GroupExample]:
    """The few largest, leaving out anyone who fails alone."""
    shared = [group for group in failure_groups(report) if len(group.members) > 1]
    return _with_examples(book, shared[:_IN_SUMMARY])


def _with_examples(book: Book, groups: list[Group]) -> list[GroupExample]:
    return [
        GroupExample(group, group.typical(lambda card: book.store.files(card.work)))
        for group in groups
    ]
