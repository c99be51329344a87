"""What a failed pytest or unittest test means for the student."""

from __future__ import annotations

import ast
import linecache
import math
import re
import traceback
from fractions import Fraction
from functools import cache
from pathlib import Path
from types import FrameType

import pytest
from msgspec.structs import replace

from grader.analysis.source import Source
from grader.errors import LabError
from grader.formats.text import shorten
from grader.judge.feedback.display import (
    Verbatim,
    excerpt,
    show,
    show_call,
    side_by_side,
    without_addresses,
)
from grader.judge.feedback.errors import at_definition, at_return, explain, failed, missing_name
from grader.judge.feedback.values import likely_cause
from grader.judge.toolkit import Verdict
from grader.model import Failure, Outcome
from grader.sandbox.host.record import Call, TestRecord, frames_of
from grader.sandbox.host.recording import NotRecorded
from grader.sandbox.host.sandbox import Sandbox
from grader.sandbox.protocol.handles import CannotCross

from .guards import RAN_OUTSIDE, TRIPWIRE
from .plugin import GAP, PytestResult
from .unittest_frames import Comparison, read_assertion

NOT_CHECKED = Outcome(
    "not_checked", Fraction(0), Failure("This test can't be checked here. It will run at grading.")
)

_FINEST_SHARE = 10**6
_OUTPUT_LINES = 12

# The most characters that each thing is shown with.
_CREDIT_WIDTH = 40
_OPERAND_WIDTH = 80
_DETAIL_WIDTH = 200
_LAB_ERROR_WIDTH = 400
_MESSAGE_WIDTH = 3000

_MistakeInTest = NameError | ImportError | SyntaxError | pytest.FixtureLookupError
# Each of these has two wordings: Python's and mock's; pytest's and unittest's.
_MODULE_LACKS = r"(?:module '.*'|<module .*>) (?:has no|does not have the) attribute '(\w+)'"
_DID_NOT_RAISE = r"(?:DID NOT RAISE|(?=\w+ not raised))\W*(?:class ')?([\w.]+)"


def judge_result(result: PytestResult, sandbox: Sandbox, source: Source, folder: Path) -> Outcome:
    """Raises LabError if the test, and not the student, is at fault."""
    record = sandbox.record
    error = record.halted or result.error  # A halt counts even if the test caught it.
    share = None if result.credit is None else _share(result.credit)
    if error is None and result.skipped:
        cause = "The test was skipped for your code, and so earns nothing."
        return failed("failed", Failure(cause))
    if error is None and share in (None, 1):
        return Outcome()
    if isinstance(error, NotRecorded):
        return NOT_CHECKED

    call = _call_to_blame(result, record)
    if error is None:
        cause = f"This test gave {float(share or 0):.0%} of its credit."
        outcome = failed("failed", Failure(cause), sameness=str(share))
    elif sandbox.raised(error):
        outcome = explain(error, source, record)
    elif name := _name_not_found(error, sandbox):
        outcome = missing_name(name, source)
    else:
        outcome = _raised_by_test(error, result, call, record, folder)

    if result.masked_as:
        outcome = replace(outcome, failure=Failure(result.masked_as))
    elif call and outcome.failure and outcome.word not in ("missing", "syntax"):
        outcome = replace(outcome, failure=_with_call(outcome.failure, call, record, source))
    if share and share < 1 and not record.halted:
        return replace(outcome, word="partial", credit=share)
    return outcome


def _share(credit: object) -> Fraction:
    if isinstance(credit, int | float | Fraction) and math.isfinite(credit) and 0 <= credit <= 1:
        return Fraction(credit).limit_denominator(_FINEST_SHARE)
    shown = show(credit, _CREDIT_WIDTH)
    raise LabError(f"a test gave the credit {shown}. Credit must be a number from 0 to 1.")


def _call_to_blame(result: PytestResult, record: TestRecord) -> Call | None:
    """The one that raised the error or gave the value that was compared; else the last one."""
    if record.halted or result.error is None:
        return record.last_call
    calls = record.calls if result.calls is None else result.calls
    if not calls:
        return None
    if frames_of(result.error) is not None:
        suspects = [call for call in calls if not call.returned]
    elif comparison := result.comparison or read_assertion(result.error)[0]:
        # A small number or None may come from any call, so only the side under test is followed.
        _, under_test, _ = comparison
        suspects = [call for call in calls if call.returned and call.result is under_test]
    else:
        suspects = []
    return suspects[-1] if suspects else calls[-1]


def _with_call(failure: Failure, call: Call, record: TestRecord, source: Source) -> Failure:
    """Add the call, and the output and the student's line if the failure has none yet."""
    if not failure.output and not failure.picture:
        failure = replace(failure, output=excerpt(record.console.transcript(), _OUTPUT_LINES))
    if not failure.line:
        if call.returned and failure.actual == show(call.result):
            failure = at_return(failure, source, call)
        else:
            failure = at_definition(failure, source, call.name)
    text = show_call(call.name, *call.arguments(Verbatim)) if call.sent else call.name
    return replace(failure, call=text)


def _name_not_found(error: BaseException, sandbox: Sandbox) -> str | None:
    """What the test looked for in the student's module, if the error says that it isn't there."""
    if isinstance(error, ImportError):  # From mock.patch("lab.name.other"), before Python 3.11.
        module, _, name = (error.name or "").partition(".")
        if name and module in sandbox.modules:
            return name
    if type(error) is AttributeError and (found := re.match(_MODULE_LACKS, str(error))):
        return found[1]
    return None


def _raised_by_test(
    error: BaseException, result: PytestResult, call: Call | None, record: TestRecord, folder: Path
) -> Outcome:
    """The outcome for an error that didn't come out of the student's code."""
    if isinstance(error, Verdict):
        failure = error.failure
        return failed("failed", failure, sameness=failure.actual or failure.cause + failure.picture)
    if isinstance(error, _MistakeInTest) and frames_of(error) is None:
        raise LabError(describe_in_lab(error, folder))
    if not isinstance(error, AssertionError | pytest.fail.Exception):
        return _unusable_result(error, call, record)
    statement = _failed_statement(error, folder)
    if statement.startswith("assert "):
        comparison = result.comparison
        message = _author_message(error)
    else:
        comparison, message = read_assertion(error)
    if found := re.match(_DID_NOT_RAISE, message):
        exception = found[1].rpartition(".")[2]
        cause = f"For this input your code should raise {exception}, and it didn't."
        return failed("failed", Failure(cause, actual=_shown_result(call)))
    return _failed_assertion(statement, comparison, message, call, record)


def _shown_result(call: Call | None) -> str:
    return show(call.result) if call and call.returned else ""


def _unusable_result(error: BaseException, call: Call | None, record: TestRecord) -> Outcome:
    """The test broke on what it was given, as `len(result)` does on a number."""
    returned = _shown_result(call)
    if returned == "None":
        cause = likely_cause(Verbatim("a value"), None, record.console.output())
        return failed("failed", Failure(cause, actual=returned))
    if frames_of(error) is not None:
        reason = "the reference can't work with it"
    else:
        reason = shorten(without_addresses(f"{type(error).__name__}: {error}"), _DETAIL_WIDTH)
    cause = f"The test can't use what your code gave it ({reason})."
    return failed("failed", Failure(cause, actual=returned))


def _failed_assertion(
    statement: str,
    comparison: Comparison | None,
    message: str,
    call: Call | None,
    record: TestRecord,
) -> Outcome:
    """The first line of the author's message is the cause, and the rest is its picture."""
    headline, _, picture = shorten(without_addresses(message), _MESSAGE_WIDTH).partition("\n")
    fallback = f"This check failed: {shorten(statement.removeprefix('assert '), _DETAIL_WIDTH)}"
    if comparison and comparison[0] in ("==", "is"):
        expected, actual = _expected_and_actual(comparison, call)
        shown_expected, shown_actual, column = side_by_side(expected, actual)
        # The guesses speak of what was returned, and know only Python's own types.
        if call and actual is call.result and type(expected).__module__ == "builtins":
            fallback = likely_cause(expected, actual, record.console.output())
        failure = Failure(
            cause=headline or fallback,
            expected=shown_expected,
            actual=shown_actual,
            differs_at=column,
            picture=picture,
        )
        return failed("failed", failure)
    if comparison:
        op, left, right = comparison
        values = f"{show(left, _OPERAND_WIDTH)} {op} {show(right, _OPERAND_WIDTH)}"
        fallback += f". Here that is {values}."
    returned = _shown_result(call)
    if returned == "None":
        returned = ""
    failure = Failure(headline or fallback, actual=returned, picture=picture)
    return failed("failed", failure, sameness=failure.actual + failure.cause)


def _expected_and_actual(comparison: Comparison, call: Call | None) -> tuple[object, object]:
    """The student's value is taken to be on the left, unless the call shows otherwise."""
    _, left, right = comparison
    if call and right is call.result and left is not call.result:
        return left, right
    return right, left


def _author_message(error: BaseException) -> str:
    """The message of an `assert`, without pytest's account of the expression."""
    text = str(error.args[0]) if error.args else ""
    if text.startswith("assert "):
        return ""
    message = text.partition("\nassert ")[0]
    return message.replace("\n  ", "\n").replace(GAP, "")  # pytest indents all but the first line.


def where_in_lab(error: BaseException, folder: Path) -> tuple[FrameType, int] | None:
    """The innermost frame in the lab's own files, and its line."""
    found = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename.startswith(str(folder)):
            found = frame, line
    return found


def describe_in_lab(error: BaseException, folder: Path) -> str:
    """For the lab's author: the place in their files, and what went wrong there."""
    if TRIPWIRE in str(error):
        problem = RAN_OUTSIDE
    elif isinstance(error, CannotCross):
        problem = str(error)
    else:
        problem = f"{type(error).__name__}: {error}"
    problem = shorten(problem, _LAB_ERROR_WIDTH)
    where = where_in_lab(error, folder)
    if where is None:
        return problem
    frame, line = where
    return f"{Path(frame.f_code.co_filename).name}, line {line}: {problem}"


def _failed_statement(error: BaseException, folder: Path) -> str:
    """The line of the test that failed; for an `assert`, without its message."""
    where = where_in_lab(error, folder)
    if where is None:
        return ""
    frame, line = where
    return _statement_at(frame.f_code.co_filename, line)


@cache
def _statement_at(file: str, number: int) -> str:
    line = linecache.getline(file, number).strip()
    try:
        statement = ast.parse(line).body[0]
    except (SyntaxError, IndexError):
        return line
    for node in ast.walk(statement):  # It may follow a `def` or a `for` on the same line.
        if isinstance(node, ast.Assert):
            return f"assert {ast.unparse(node.test)}"
    return line
