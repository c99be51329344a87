"""pytest tests in both places: each alone, or in order for those that build on each other."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

from grader.errors import LabError
from grader.judge.answer_key import KeyEntry
from grader.judge.bench import Bench
from grader.judge.beside import sitting
from grader.judge.beside.layout import Layout, layout_for
from grader.judge.beside.room import Room
from grader.judge.beside.sitting import Seen
from grader.judge.beside.two_runs import Crossed, Runs, Tried, went_exactly
from grader.judge.feedback.blame import text_of
from grader.judge.submission import LoadedSubmission
from grader.model.shortcuts import is_on

from . import compat, runner
from .collecting import file_of
from .failures import describe_across, judge_result
from .result import PytestResult
from .session import Suite

T = TypeVar("T")


class PytestRoom(Room):
    def __init__(self, bench: Bench) -> None:
        settings = bench.lab_folder / "pytest.ini"
        settings.touch()
        super().__init__(
            bench,
            name="tests",
            guest=f"{__package__}.guest:PytestExaminer",
            options={
                "settings": str(settings),
                "narrows": "yes" if is_on("narrow-collection") else "",
            },
        )
        self._compiled: dict[str, bytes | None] = {}

    def compiled(self, file: str, content: bytes) -> bytes | None:
        """Rewriting assertions takes longer than most tests do, so it is done once, here."""
        if file not in self._compiled:
            self._compiled[file] = self._rewritten(file, content) if file.endswith(".py") else None
        return self._compiled[file]

    def _rewritten(self, file: str, content: bytes) -> bytes | None:
        try:
            return marshal.dumps(compat.compile_test_file(content, str(self.folder / file)))
        except (SyntaxError, ValueError):  # Importing it will say so, in the right place.
            return None


def admit(
    submission: LoadedSubmission, files: Collection[str], *, hidden: bool
) -> LoadedSubmission:
    """Put the submission in the room, with these test files."""
    bench = submission.bench
    is_harmless = all(bench.tool(Suite).facts(file).is_harmless_beside for file in files)
    layout = layout_for(bench.bundle, files, hidden=hidden)
    return bench.tool(PytestRoom).admit(submission, layout, is_harmless=is_harmless)


class _PytestRuns(Runs):
    def layout(self, entry: KeyEntry, submission: LoadedSubmission) -> Layout:
        return layout_for(submission.bench.bundle, [file_of(entry.key)], hidden=entry.test.hidden)

    def across(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> dict[str, Crossed]:
        return self._cross(entries, submission, _crossed)

    def try_across(
        self, entries: Sequence[KeyEntry], reference: LoadedSubmission
    ) -> dict[str, Tried]:
        return self._cross(entries, reference, _tried)

    def _cross(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission, read: runner.Reader[T]
    ) -> dict[str, T]:
        raise NotImplementedError


class Alone(_PytestRuns):
    def is_plain(self, entry: KeyEntry, submission: LoadedSubmission) -> bool:
        return submission.bench.tool(Suite).facts(file_of(entry.key)).is_plain

    def _cross(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission, read: runner.Reader[T]
    ) -> dict[str, T]:
        found: dict[str, T] = {}
        for file, own in _by_file(entries).items():
            found |= runner.run_alone(submission, file, own, read)
        return found

    def beside(self, entries: Sequence[KeyEntry], submission: LoadedSubmission) -> dict[str, Seen]:
        found: dict[str, Seen] = {}
        for admitted, own in self._admitted(entries, submission):
            found |= sitting.run_each_alone(admitted, own)
        return found

    def passed_by_a_yes_man(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> set[str]:
        found: set[str] = set()
        for admitted, own in self._admitted(entries, submission):
            for entry in own:
                found |= sitting.gives_a_yes_man(admitted, [entry])
        return found

    def _admitted(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> Iterator[tuple[LoadedSubmission, list[KeyEntry]]]:
        for file, own in _by_file(entries).items():
            admitted = admit(submission, [file], hidden=own[0].test.hidden)
            yield admitted, own
            admitted.supervisor.stop()


class InOrder(_PytestRuns):
    """Whichever tests are asked for, all that they might build on are run with them."""

    def __init__(self, fellows: Sequence[KeyEntry]) -> None:
        self._fellows = fellows

    def _with_fellows(self, entries: Sequence[KeyEntry], *, but_not: str) -> list[KeyEntry]:
        asked = {entry.key: entry for entry in entries}
        return [
            asked.get(fellow.key, fellow)
            for fellow in self._fellows
            if fellow.key in asked or fellow.place != but_not
        ]

    def _cross(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission, read: runner.Reader[T]
    ) -> dict[str, T]:
        found = runner.run_in_order(submission, self._with_fellows(entries, but_not="beside"), read)
        return {entry.key: found[entry.key] for entry in entries}

    def beside(self, entries: Sequence[KeyEntry], submission: LoadedSubmission) -> dict[str, Seen]:
        found = self._sit(entries, submission, sitting.run_in_order)
        return {entry.key: found[entry.key] for entry in entries}

    def passed_by_a_yes_man(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> set[str]:
        return self._sit(entries, submission, sitting.gives_a_yes_man)

    def _sit(
        self,
        entries: Sequence[KeyEntry],
        submission: LoadedSubmission,
        run: Callable[[LoadedSubmission, Sequence[KeyEntry]], T],
    ) -> T:
        everything = self._with_fellows(entries, but_not="across")
        admitted = admit(submission, _by_file(everything), hidden=entries[0].test.hidden)
        try:
            return run(admitted, everything)
        finally:
            admitted.supervisor.stop()


def _by_file(entries: Sequence[KeyEntry]) -> dict[str, list[KeyEntry]]:
    files: dict[str, list[KeyEntry]] = {}
    for entry in entries:
        files.setdefault(file_of(entry.key), []).append(entry)
    return files


def _crossed(submission: LoadedSubmission, entry: KeyEntry, result: PytestResult) -> Crossed:
    sandbox = submission.sandbox
    is_exact = result.was_collected_exactly and went_exactly(submission)
    outcome = judge_result(result, sandbox, submission.source, submission.bench.lab_folder)
    return Crossed(submission.end_test(entry, outcome), is_exact)


def _tried(reference: LoadedSubmission, entry: KeyEntry, result: PytestResult) -> Tried:
    sandbox, error = reference.sandbox, result.error
    if result.skipped and error is None:
        return Tried(is_skipped=True)
    if error and not sandbox.raised(error) and not isinstance(error, AssertionError):
        return Tried(lab_error=describe_across(error, reference.bench.lab_folder))
    try:
        crossed = _crossed(reference, entry, result)
    except LabError as lab_error:
        return Tried(lab_error=str(lab_error))
    # gradescope-utils never asked that a solution earn all of a set_score. `verify` does.
    if crossed.outcome.failure and not (result.has_set_score and error is None):
        return Tried(failure=crossed.outcome)
    call = sandbox.record.last_call
    facts = reference.bench.tool(Suite).facts(file_of(entry.key))
    # Otherwise its arguments might be values of the reference's, taken as the file was imported.
    request = sandbox.record.only_request() if facts.is_same_for_everyone else ""
    sees_only_the_reply = facts.is_sealed_off and crossed.is_exact and result.took_only_functions
    return Tried(
        seconds=reference.seconds_used(),
        sample=text_of(call) if call and call.sent else "",
        request=request,
        reply=sandbox.record.only_reply() if request and sees_only_the_reply else "",
        is_exact=crossed.is_exact,
        asks_nothing=result.asked_nothing,
    )
