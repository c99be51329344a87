"""`tests`: pytest and unittest files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from grader.judge.answer_key import KeyEntry
from grader.judge.beside.two_runs import outcomes
from grader.judge.kinds.interface import Kind
from grader.judge.kinds.placing import Placed, place
from grader.judge.submission import LoadedSubmission
from grader.model import Check, Outcome

from .collecting import file_of
from .finding import entries_for, names_mentioned
from .known_replies import sure_passes
from .places import Alone, InOrder


class Pytests(Kind):
    def record(
        self, checks: Sequence[Check], reference: LoadedSubmission, *, hidden: bool
    ) -> Iterator[KeyEntry]:
        entries = entries_for(checks, reference, hidden=hidden)
        placed: dict[str, Placed] = {}
        for is_hidden in (False, True):  # A decorator can hide a test of a public check.
            own = [entry for entry in entries if entry.test.hidden == is_hidden]
            placed |= _place_all(_distinct(own), reference)
        for file in {file_of(key) for key, each in placed.items() if each.entry.place == "beside"}:
            reference.evidence.names_used |= names_mentioned(file, reference)
        for entry in entries:
            found = placed[entry.key]
            found.check(reference.bench.checks[entry.test.check], entry.test.id)
            if found.tried.passed:
                yield replace(found.entry, test=entry.test)

    def run(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> Iterator[tuple[KeyEntry, Outcome]]:
        distinct = _distinct(entries)
        alone = [entry for entry in distinct if entry.runs_alone]
        found = sure_passes(alone, submission)
        found |= outcomes([entry for entry in alone if entry.key not in found], submission, Alone())
        if dependent := [entry for entry in distinct if not entry.runs_alone]:
            found |= outcomes(dependent, submission, InOrder(_fellows(dependent[0], submission)))
        return ((entry, found[entry.key]) for entry in entries if entry.key in found)


KIND = Pytests()


def _place_all(entries: list[KeyEntry], reference: LoadedSubmission) -> dict[str, Placed]:
    """Each alone. One that the reference doesn't pass so may build on those before it."""
    placed = place([replace(entry, runs_alone=True) for entry in entries], reference, Alone())
    failing = [entry for entry in entries if not placed[entry.key].tried.passed]
    if not failing or len(entries) == 1:
        return placed
    fellows = [placed[entry.key].entry for entry in entries]
    in_order = place(failing, reference, InOrder(fellows))
    return placed | {key: each for key, each in in_order.items() if each.tried.passed}


def _distinct(entries: Sequence[KeyEntry]) -> list[KeyEntry]:
    """A test that two parts name runs once."""
    first: dict[str, KeyEntry] = {}
    for entry in entries:
        first.setdefault(entry.key, entry)
    return list(first.values())


def _fellows(dependent: KeyEntry, submission: LoadedSubmission) -> list[KeyEntry]:
    """All that it might build on. Never hidden tests with public ones."""
    checks, hidden = submission.bench.checks, dependent.test.hidden
    return _distinct(
        [
            entry
            for entry in submission.key.entries
            if entry.test.hidden == hidden and checks[entry.test.check].kind == "pytest"
        ]
    )
