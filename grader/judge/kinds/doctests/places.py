"""A docstring's examples in both places."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache

from grader.analysis.plainness import are_plain_tests
from grader.judge.answer_key import KeyEntry
from grader.judge.bench import Bench
from grader.judge.beside import sitting
from grader.judge.beside.layout import Layout, layout_for
from grader.judge.beside.room import Room
from grader.judge.beside.sitting import Seen
from grader.judge.beside.two_runs import Crossed, Runs, Tried, went_exactly
from grader.judge.kinds.snippets import are_harmless, judged, run_snippet
from grader.judge.submission import LoadedSubmission

from .across import run_across
from .examples import files_imported_by, sources_in


class _DoctestRoom(Room):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, name="examples", guest=f"{__package__}.guest:DoctestExaminer")


class DoctestRuns(Runs):
    def layout(self, entry: KeyEntry, submission: LoadedSubmission) -> Layout:
        bundle = submission.bench.bundle
        needed = [file for file in files_imported_by(entry.node) if file in bundle.staff_files]
        return layout_for(bundle, needed, hidden=entry.test.hidden)

    def is_plain(self, entry: KeyEntry, submission: LoadedSubmission) -> bool:
        return _is_harmless(entry, submission) and _has_plain_text(entry.node)

    def across(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> dict[str, Crossed]:
        found = {}
        for entry in entries:
            found[entry.key] = run_snippet(submission, sources_in(entry.node), _crossed, entry)
            if submission.conditions.fail_fast and found[entry.key].outcome.failure:
                break
        return found

    def try_across(
        self, entries: Sequence[KeyEntry], reference: LoadedSubmission
    ) -> dict[str, Tried]:
        return {
            entry.key: run_snippet(reference, sources_in(entry.node), _tried, entry)
            for entry in entries
        }

    def beside(self, entries: Sequence[KeyEntry], submission: LoadedSubmission) -> dict[str, Seen]:
        found: dict[str, Seen] = {}
        for admitted, entry in self._admitted(entries, submission):
            found |= sitting.run_each_alone(admitted, [entry])
        return found

    def passed_by_a_yes_man(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> set[str]:
        found: set[str] = set()
        for admitted, entry in self._admitted(entries, submission):
            found |= sitting.gives_a_yes_man(admitted, [entry])
        return found

    def _admitted(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> Iterator[tuple[LoadedSubmission, KeyEntry]]:
        room = submission.bench.tool(_DoctestRoom)
        for entry in entries:
            layout = self.layout(entry, submission)
            admitted = room.admit(submission, layout, is_harmless=False)
            yield admitted, entry
            admitted.supervisor.stop()


def _is_harmless(entry: KeyEntry, submission: LoadedSubmission) -> bool:
    return are_harmless(sources_in(entry.node), tuple(submission.key.imports.items()))


@lru_cache(maxsize=1000)
def _has_plain_text(text: str) -> bool:
    return are_plain_tests(map(ast.parse, sources_in(text)), own=())


def _crossed(submission: LoadedSubmission, entry: KeyEntry) -> Crossed:
    outcome = judged(submission, entry, run_across, echo=True)
    return Crossed(outcome, went_exactly(submission))


def _tried(reference: LoadedSubmission, entry: KeyEntry) -> Tried:
    crossed = _crossed(reference, entry)
    if crossed.outcome.failure:
        return Tried(failure=crossed.outcome)
    return Tried(seconds=reference.seconds_used(), is_exact=crossed.is_exact)
