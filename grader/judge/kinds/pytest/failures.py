"""What a pytest or unittest test that failed across the boundary means for the student."""

from __future__ import annotations

import math
from fractions import Fraction
from pathlib import Path

from msgspec.structs import replace

from grader.analysis.source import Source
from grader.errors import LabError
from grader.judge.feedback.blame import blamed
from grader.judge.feedback.display import show
from grader.judge.feedback.errors import explain, failed, in_context, missing_name
from grader.judge.feedback.outcomes import SKIPPED
from grader.model import Failure, Outcome
from grader.sandbox.host.record import frames_of
from grader.sandbox.host.recording import NotRecorded
from grader.sandbox.host.sandbox import Sandbox
from grader.sandbox.protocol.handles import CannotCross

from .assertions import (
    MistakeInTest,
    call_to_blame,
    describe_in_lab,
    name_not_found,
    raised_by_test,
)
from .guards import RAN_OUTSIDE, TRIPWIRE
from .result import PytestResult

NOT_CHECKED = Outcome(
    "not_checked", Fraction(0), Failure("This test can't be checked here. It will run at grading.")
)

_FINEST_SHARE = 10**6
_CREDIT_WIDTH = 40


def judge_result(result: PytestResult, sandbox: Sandbox, source: Source, folder: Path) -> Outcome:
    """Raises LabError if the test, and not the student, is at fault."""
    record = sandbox.record
    error = record.halted or result.error  # A halt counts even if the test caught it.
    share = None if result.credit is None else _share(result.credit)
    if error is None and result.skipped:
        return SKIPPED
    if error is None and share in (None, 1):
        return Outcome()
    if isinstance(error, NotRecorded):
        return NOT_CHECKED

    call = record.last_call
    if error is not None and not record.halted:
        result.calls = tuple(record.calls) if result.calls is None else result.calls
        call = call_to_blame(result, was_raised_by_it=frames_of(error) is not None)
    if error is None:
        cause = f"This test gave {float(share or 0):.0%} of its credit."
        outcome = failed("failed", Failure(cause), sameness=str(share))
    elif sandbox.raised(error):
        outcome = explain(error, source, record)
    elif name := name_not_found(error, sandbox.modules):
        outcome = missing_name(name, source)
    elif isinstance(error, MistakeInTest) and frames_of(error) is None:
        raise LabError(describe_across(error, folder))
    else:
        outcome = raised_by_test(error, result, call, record.console.output(), folder)

    if result.masked_as:
        outcome = replace(outcome, failure=Failure(result.masked_as))
    elif call:
        outcome = in_context(outcome, blamed(call, outcome.failure), source, record)
    if share and share < 1 and not record.halted:
        return replace(outcome, word="partial", credit=share)
    return outcome


def _share(credit: object) -> Fraction:
    if isinstance(credit, int | float | Fraction) and math.isfinite(credit) and 0 <= credit <= 1:
        return Fraction(credit).limit_denominator(_FINEST_SHARE)
    shown = show(credit, _CREDIT_WIDTH)
    raise LabError(f"a test gave the credit {shown}. Credit must be a number from 0 to 1.")


def describe_across(error: BaseException, folder: Path) -> str:
    """For the lab's author: the place in their files, and what went wrong there."""
    if TRIPWIRE in str(error):
        return describe_in_lab(error, folder, RAN_OUTSIDE)
    return describe_in_lab(error, folder, str(error) if isinstance(error, CannotCross) else "")
