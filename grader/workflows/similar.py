"""Gathers the works to compare for similarity: this term's from the store, and earlier terms' from anywhere."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.course import Lab
from grader.course.lab_files import read_tree
from grader.errors import UserError
from grader.gradebook.book import Book
from grader.gradebook.store import open_store, store_path
from grader.insight.similarity import Pair, Work, similar_pairs
from grader.intake import open_download


def compare_class(
    book: Book, earlier: Sequence[Path] = (), top: int = 30
) -> tuple[list[Pair], int]:
    works = [*_stored(book, "")]
    for path in earlier:
        if not (found := list(_earlier_term(path, book.lab))):
            raise UserError(
                f"{path} has no work for {book.lab.name}. Give an earlier course folder, or its download."
            )
        works += found
    starter = dict(read_tree(book.lab.folder / "starter"))
    return similar_pairs(works, starter, top)


def _stored(book: Book, term: str) -> Iterator[Work]:
    for who in sorted(book.students):
        for attempt in book.contenders(who)[-1:]:
            if not attempt.problem:
                yield Work(
                    term + who,
                    book.store.files(attempt.work),
                    "" if term else attempt.group,
                    earlier=bool(term),
                )


def _earlier_term(path: Path, lab: Lab) -> Iterator[Work]:
    term = f"{path.resolve().stem}/"
    if store_path(path).exists():
        with open_store(path, rehearsal=True) as store:
            yield from _stored(Book(store, lab, None), term)
        return
    with open_download(path, lab.files) as download:
        latest = {
            s.student.id: s.files
            for s in download.submissions(dict.fromkeys(lab.files, frozenset()))
            if s.files
        }
    yield from (Work(term + who, files, earlier=True) for who, files in latest.items())
