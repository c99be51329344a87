"""Makes an outcome of what a sandbox reports. Any report may be forged, or be nonsense."""

from __future__ import annotations

import builtins
from fractions import Fraction
from typing import Any

import msgspec
from msgspec.structs import replace

from grader.judge.feedback.display import without_addresses
from grader.judge.feedback.errors import explain, in_context, missing_name
from grader.judge.feedback.outcomes import SKIPPED, UNUSABLE
from grader.judge.submission import LoadedSubmission
from grader.model import Failure, Outcome, from_json
from grader.sandbox.host.record import Origin, set_origin
from grader.sandbox.host.sandbox import Sandbox

from .messages import Report, StudentsError

_LONGEST_REPORT = 30_000
_SIGNATURE_DIGITS = 8


def read_report(text: object, sandbox: Sandbox) -> Report:
    """Raises Halted if it can't be read."""
    if type(text) is not str or len(text) > _LONGEST_REPORT:
        sandbox.fail("garbled")
    try:
        report: Report = from_json(text, Report)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        sandbox.fail("garbled")
    return report


def outcome_of(report: Report, submission: LoadedSubmission) -> Outcome:
    source, record = submission.source, submission.sandbox.record
    if report.state == "passed":
        return Outcome()
    if report.state == "skipped":
        return SKIPPED
    if report.state == "needs the boundary":
        return UNUSABLE
    if report.error:
        outcome = explain(_rebuilt(report.error, submission.sandbox), source, record)
        if report.error.is_objection and outcome.failure:
            cause = _objection(report.error.text)
            outcome = replace(outcome, failure=replace(outcome.failure, cause=cause))
    elif report.missing:
        outcome = missing_name(report.missing, source)
    elif report.failure:
        outcome = Outcome(
            word="failed",
            credit=Fraction(0),
            failure=_without_a_place(report.failure),
            signature=report.signature[:_SIGNATURE_DIGITS],
        )
    else:
        outcome = UNUSABLE
    if report.masked_as:
        return replace(outcome, failure=Failure(report.masked_as))
    return in_context(outcome, report.call, source, record)


def _objection(text: str) -> str:
    """With the author's message, if there is one."""
    message = "" if text.startswith("assert ") else text.partition("\n")[0]
    return f"This test doesn't allow the call on this line. {without_addresses(message)}".strip()


def _without_a_place(failure: Failure) -> Failure:
    """The student's line is for the judge to find."""
    column = failure.differs_at
    return Failure(
        cause=failure.cause,
        call=failure.call,
        expected=failure.expected,
        actual=failure.actual,
        differs_at=column if column is not None and 0 <= column <= len(failure.actual) else None,
        picture=failure.picture,
    )


def _rebuilt(error: StudentsError, sandbox: Sandbox) -> BaseException:
    """An exception that can be explained as one that crossed the boundary is."""
    kind: Any = getattr(builtins, error.base, None)
    if BaseException not in getattr(kind, "__mro__", ()) or "Group" in error.base:
        kind = Exception
    if error.name != kind.__name__ and error.name.isidentifier():
        kind = type(error.name, (kind,), {})
    rebuilt: BaseException = kind.__new__(kind)
    vars(rebuilt)["_grader_text"] = error.text
    set_origin(rebuilt, Origin(sandbox, error.frames, error.was_thrown, error.forbidden))
    return rebuilt
