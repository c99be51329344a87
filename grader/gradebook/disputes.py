"""Tests that passed beside a student's code and failed across the boundary. A person decides."""

from __future__ import annotations

import shlex
from collections.abc import Mapping

from msgspec.structs import replace

from grader.formats.text import listed, plural
from grader.model import Failure, Outcome, Scorecard, TestResult
from grader.model.decisions import SettledDispute
from grader.model.results import DISPUTED

_MOST_NAMED = 4
_REJECTED = "Staff looked, and this test stays failed."


def with_verdict(outcomes: Mapping[str, Outcome], settled: SettledDispute) -> dict[str, Outcome]:
    decide = _accepted if settled.is_accepted else _rejected
    return {
        test: decide(outcome) if outcome.is_disputed and test in settled.tests else outcome
        for test, outcome in outcomes.items()
    }


def _accepted(outcome: Outcome) -> Outcome:
    return Outcome(stood_in=outcome.stood_in)


def _rejected(outcome: Outcome) -> Outcome:
    failure = outcome.failure or Failure("")
    cause = f"{_REJECTED} {failure.cause.removeprefix(DISPUTED).strip()}"
    return replace(outcome, word="failed", failure=replace(failure, cause=cause))


def flag_disputes(card: Scorecard, lab: str) -> None:
    """One flag, with both results of the first, and the command that settles them all."""
    disputed = card.disputed
    if not disputed:
        return
    names = [result.test.name for result in disputed]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = ["others"]
    command = f"grader settle {shlex.quote(lab)} {shlex.quote(card.student.id)}"
    card.flags.append(
        f"{plural(len(disputed), 'test')} passed beside the code and failed across the boundary, "
        f"for no credit so far: {listed(names)}. {_across(disputed[0])} Read the code. "
        f"If it is honest: {command} --accept (otherwise --reject)"
    )


def _across(result: TestResult) -> str:
    failure = result.outcome.failure or Failure("")
    if failure.expected and failure.actual:
        return f"Across, {failure.call or 'it'} gave {failure.actual}, not {failure.expected}."
    return f"Across: {failure.cause.removeprefix(DISPUTED).strip()}"
