"""`tests`: pytest and unittest files."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import pytest
from msgspec.structs import replace

from grader.errors import LabError, suggestion
from grader.judge.answer_key import KeyEntry
from grader.judge.feedback.display import Verbatim, show_call
from grader.judge.kinds.interface import BrokenCheck, Kind, reference_fails
from grader.judge.submission import LoadedSubmission
from grader.model import Check, Outcome, Test

from . import compat
from .failures import describe_in_lab, judge_result
from .gradescope import has_weight, with_decorations
from .plugin import PytestResult
from .runner import Reader, T, collect, file_of, on_file, run_alone, run_in_order
from .session import Suite


@dataclass(frozen=True)
class Listed:
    """A test that collecting found."""

    key: str
    test: Test
    has_weight: bool
    expects_failure: bool


@dataclass(frozen=True)
class Tried:
    """How a test went on the reference."""

    is_skipped: bool = False
    lab_error: str = ""
    failure: Outcome | None = None
    seconds: float = 0
    sample: str = ""

    @property
    def passed(self) -> bool:
        return not (self.is_skipped or self.lab_error or self.failure)


class Pytests(Kind):
    def record(
        self, checks: Sequence[Check], reference: LoadedSubmission, *, hidden: bool
    ) -> Iterator[KeyEntry]:
        entries = _entries_for(checks, reference)
        distinct = _distinct(entries)
        alone = _run_each_alone(distinct, reference, _tried)
        in_order = {}
        if len(distinct) > 1 and not all(tried.passed for tried in alone.values()):
            in_order = run_in_order(reference, distinct, _tried)  # Some may build on earlier ones.
        for entry in entries:
            tried = alone[entry.key]
            entry.runs_alone = tried.passed or not in_order.get(entry.key, tried).passed
            if not entry.runs_alone:
                tried = in_order[entry.key]
            check = reference.bench.checks[entry.test.check]
            if tried.lab_error:
                raise BrokenCheck(
                    check, f"{entry.test.id} fails on the reference. {tried.lab_error}"
                )
            if tried.failure:
                raise reference_fails(check, entry.test.id, tried.failure)
            if not tried.is_skipped:
                yield replace(entry, seconds=tried.seconds, sample=tried.sample)

    def run(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> Iterator[tuple[KeyEntry, Outcome]]:
        by_key: dict[str, list[KeyEntry]] = {}
        for entry in entries:
            by_key.setdefault(entry.key, []).append(entry)
        distinct = _distinct(entries)
        for file, own in _by_file([entry for entry in distinct if entry.runs_alone]).items():
            for key, outcome in run_alone(submission, file, own, _judged).items():
                yield from ((entry, outcome) for entry in by_key[key])
        if dependent := [entry for entry in distinct if not entry.runs_alone]:
            outcomes = run_in_order(submission, _with_their_fellows(dependent, submission), _judged)
            for first in dependent:
                yield from ((entry, outcomes[first.key]) for entry in by_key[first.key])


KIND = Pytests()


def _judged(submission: LoadedSubmission, entry: KeyEntry, result: PytestResult) -> Outcome:
    outcome = judge_result(
        result, submission.sandbox, submission.source, submission.bench.lab_folder
    )
    return submission.end_test(entry, outcome)


def _distinct(entries: Sequence[KeyEntry]) -> list[KeyEntry]:
    """A test that two parts name runs once."""
    first: dict[str, KeyEntry] = {}
    for entry in entries:
        first.setdefault(entry.key, entry)
    return list(first.values())


def _by_file(entries: Sequence[KeyEntry]) -> dict[str, list[KeyEntry]]:
    files: dict[str, list[KeyEntry]] = {}
    for entry in entries:
        files.setdefault(file_of(entry.key), []).append(entry)
    return files


def _run_each_alone(
    entries: Sequence[KeyEntry], submission: LoadedSubmission, read: Reader[T]
) -> dict[str, T]:
    found: dict[str, T] = {}
    for file, own in _by_file(entries).items():
        found |= run_alone(submission, file, own, read)
    return found


def _with_their_fellows(dependent: list[KeyEntry], submission: LoadedSubmission) -> list[KeyEntry]:
    """All that they might build on, whichever were asked for.

    Never hidden tests with public ones.
    """
    checks, hidden = submission.bench.checks, dependent[0].test.hidden
    return _distinct(
        [
            entry
            for entry in submission.key.entries
            if entry.test.hidden == hidden and checks[entry.test.check].kind == "pytest"
        ]
    )


# On the reference


def _entries_for(checks: Sequence[Check], reference: LoadedSubmission) -> list[KeyEntry]:
    suite = reference.bench.tool(Suite)
    listings: dict[str, list[Listed]] = {}
    for check in checks:
        file = file_of(check.text)
        if file not in listings:
            listings[file] = on_file(reference, file, _list_tests, check)
    everything = [listed for listing in listings.values() for listed in listing]
    some_have_weights = any(listed.has_weight for listed in everything)
    entries = []
    selected = set()
    for check in checks:
        file = file_of(check.text)
        for listed in _selected_by(check, listings[file]):
            selected.add(listed.key)
            test = replace(listed.test, check=check.id, hidden=check.hidden or listed.test.hidden)
            # Under gradescope-utils, a test with no weight among others that have one is worth
            # nothing.
            if (
                some_have_weights
                and not listed.has_weight
                and suite.facts(file).uses_gradescope_utils
            ):
                test = replace(test, weight=Fraction(0))
            if not listed.expects_failure:
                entries.append(KeyEntry(test, node=listed.key))
    reference.key.unlisted += [
        listed.test.id for listed in everything if listed.key not in selected
    ]
    return entries


def _selected_by(check: Check, listing: list[Listed]) -> list[Listed]:
    inside = (f"{check.text}::", f"{check.text}[")
    chosen = [
        listed
        for listed in listing
        if listed.test.id == check.text or listed.test.id.startswith(inside)
    ]
    if not chosen:
        known = dict.fromkeys(listed.test.id.partition("[")[0] for listed in listing)
        raise BrokenCheck(check, f"there is no test {check.text}. {suggestion(check.text, known)}")
    return chosen


def _list_tests(reference: LoadedSubmission, check: Check) -> list[Listed]:
    file = file_of(check.text)
    with reference.bench.tool(Suite).active():
        collected = collect(reference, [file])
        if problem := collected.problems.get(file):
            cause = describe_in_lab(problem, reference.bench.lab_folder)
            raise BrokenCheck(check, f"{file} can't be imported. {cause}")
        return [
            Listed(
                key=key,
                test=with_decorations(Test(item.nodeid, _title(item), ""), item),
                has_weight=has_weight(item),
                expects_failure=_expects_failure(item, check),
            )
            for key, item in collected.cases.items()
        ]


def _expects_failure(item: pytest.Item, check: Check) -> bool:
    try:
        return compat.expects_failure(item)
    except pytest.fail.Exception as error:
        raise BrokenCheck(
            check, f"{item.nodeid} has an xfail mark that pytest refuses: {error}"
        ) from None


def _title(item: pytest.Item) -> str:
    function = getattr(item, "function", None)
    if function is None or not function.__doc__:
        return item.name
    summary = (inspect.getdoc(function) or "").partition("\n")[0]
    _, bracket, case = item.name.partition("[")
    return f"{summary.rstrip('.')} {bracket}{case}".strip() if summary else item.name


def _tried(reference: LoadedSubmission, entry: KeyEntry, result: PytestResult) -> Tried:
    sandbox, error = reference.sandbox, result.error
    if result.skipped and error is None:
        return Tried(is_skipped=True)
    if error and not sandbox.raised(error) and not isinstance(error, AssertionError):
        return Tried(lab_error=describe_in_lab(error, reference.bench.lab_folder))
    try:
        outcome = _judged(reference, entry, result)
    except LabError as lab_error:
        return Tried(lab_error=str(lab_error))
    # gradescope-utils never asked that a solution earn all of a set_score. `verify` does.
    if outcome.word != "passed" and not (result.has_set_score and error is None):
        return Tried(failure=outcome)
    call = sandbox.record.last_call
    sample = show_call(call.name, *call.arguments(Verbatim)) if call and call.sent else ""
    return Tried(seconds=reference.seconds_used(), sample=sample)
