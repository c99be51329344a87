"""What a failed pytest or unittest test means for the student."""

from __future__ import annotations

import ast
import linecache
import math
import re
from fractions import Fraction
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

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

NOT_CHECKED = Outcome(
    "not_checked", Fraction(0), Failure("This test can't be checked here. It will run at grading.")
)


def judge_result(result: PytestResult, sandbox: Sandbox, source: Source, folder: Path) -> Outcome:
    """Raises LabError if the test, and not the student, is at fault."""
    record = sandbox.record
    error = record.halted or result.error
    share = None if result.credit is None else _share(result.credit)
    if error is None and result.skipped:
        return failed(
            "failed", Failure("The test was skipped for your code, and so earns nothing.")
        )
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
    else:
        outcome = _from_test(error, result, call, sandbox, source, folder)
    failure = (
        Failure(result.masked_as) if result.masked_as else _with_call(outcome, call, record, source)
    )
    if share and share < 1 and not record.halted:
        return replace(outcome, failure=failure, word="partial", credit=share)
    return replace(outcome, failure=failure)


def _call_to_blame(result: PytestResult, record: TestRecord) -> Call | None:
    """The one that raised the error or gave the value that was compared; else the last before it."""
    if record.halted or result.error is None:
        return record.last_call
    calls = list(record.calls if result.calls is None else result.calls)[::-1]
    if frames_of(result.error) is not None:
        suspects = [call for call in calls if not call.returned]
    elif comparison := result.comparison or _from_unittest(result.error)[0]:
        # A small number or None may come from any call, so only the side under test is followed.
        suspects = [call for call in calls if call.returned and call.result is comparison[1]]
    else:
        suspects = []
    return next(iter(suspects or calls), None)


def _author_message(error: BaseException) -> str:
    """The message of an `assert`, without pytest's account of the expression."""
    text = str(error.args[0]) if error.args else ""
    if text.startswith("assert "):
        return ""
    return text.partition("\nassert ")[0].replace("\n  ", "\n").replace(GAP, "")


def _share(credit: Any) -> Fraction:
    if (
        isinstance(credit, bool | int | float | Fraction)
        and math.isfinite(credit)
        and 0 <= credit <= 1
    ):
        return Fraction(credit).limit_denominator(10**6)
    raise LabError(
        f"a test gave the credit {show(credit, 40)}. Credit must be a number from 0 to 1."
    )


def _with_call(
    outcome: Outcome, call: Call | None, record: TestRecord, source: Source
) -> Failure | None:
    failure = outcome.failure
    if failure is None or call is None or outcome.word in ("missing", "syntax"):
        return failure
    text = show_call(call.name, *call.arguments(Verbatim)) if call.sent else call.name
    if not failure.output and not failure.picture:
        failure = replace(failure, output=excerpt(record.console.transcript(), 12))
    if not failure.line:
        on_result = call.returned and failure.actual == show(call.result)
        failure = (
            at_return(failure, source, call)
            if on_result
            else at_definition(failure, source, call.name)
        )
    return replace(failure, call=text)


def where_in_lab(error: BaseException, folder: Path) -> tuple[FrameType, int] | None:
    """The innermost frame in the lab's own files, and its line."""
    found, entry = None, error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename.startswith(str(folder)):
            found = entry.tb_frame, entry.tb_lineno
        entry = entry.tb_next
    return found


def describe_in_lab(error: BaseException, folder: Path) -> str:
    where = where_in_lab(error, folder)
    if TRIPWIRE in str(error):
        error = CannotCross(RAN_OUTSIDE)
    place = f"{Path(where[0].f_code.co_filename).name}, line {where[1]}: " if where else ""
    return place + shorten(
        str(error) if isinstance(error, CannotCross) else f"{type(error).__name__}: {error}", 400
    )


def _from_test(
    error: BaseException,
    result: PytestResult,
    call: Call | None,
    sandbox: Sandbox,
    source: Source,
    folder: Path,
) -> Outcome:
    module, _, name = (error.name or "" if isinstance(error, ImportError) else "").partition(".")
    if name and module in sandbox.modules:  # From mock.patch("lab.name.other"), before Python 3.11.
        return missing_name(name, source)
    if isinstance(error, Verdict):
        failure = error.failure
        return failed("failed", failure, sameness=failure.actual or failure.cause + failure.picture)
    if (
        isinstance(error, NameError | ImportError | SyntaxError | pytest.FixtureLookupError)
        and frames_of(error) is None
    ):
        raise LabError(describe_in_lab(error, folder))
    if type(error) is AttributeError and (
        found := re.match(
            r"(?:module '.*'|<module .*>) (?:has no|does not have the) attribute '(\w+)'",
            str(error),
        )
    ):
        return missing_name(found[1], source)
    returned = show(call.result) if call and call.returned else ""
    if not isinstance(error, AssertionError | pytest.fail.Exception):
        reason = (
            "the reference can't work with it"
            if frames_of(error) is not None
            else f"{type(error).__name__}: {error}"
        )
        cause = f"The test can't use what your code gave it ({shorten(without_addresses(reason), 200)})."
        if returned == "None":
            cause = likely_cause(Verbatim("a value"), None, sandbox.record.console.output())
        return failed("failed", Failure(cause, actual=returned))
    checked = _statement(error, folder)
    comparison, message = (
        result.comparison,
        _author_message(error) if checked.startswith("assert") else "",
    )
    if not checked.startswith("assert "):
        comparison, message = _from_unittest(error)
    if found := re.match(r"(?:DID NOT RAISE|(?=\w+ not raised))\W*(?:class ')?([\w.]+)", message):
        cause = (
            f"For this input your code should raise {found[1].rpartition('.')[2]}, and it didn't."
        )
        return failed("failed", Failure(cause, actual=returned))
    message, _, picture = shorten(without_addresses(message), 3000).partition("\n")
    fallback = f"This check failed: {shorten(checked.removeprefix('assert '), 200)}"
    if comparison and comparison[0] in ("==", "is"):
        _, actual, expected = comparison
        if call and expected is call.result and actual is not call.result:
            actual, expected = expected, actual
        left, right, column = side_by_side(expected, actual)
        is_result = call and actual is call.result and type(expected).__module__ == "builtins"
        guess = (
            likely_cause(expected, actual, sandbox.record.console.output())
            if is_result
            else fallback
        )
        return failed(
            "failed",
            Failure(
                message or guess, expected=left, actual=right, differs_at=column, picture=picture
            ),
        )
    if comparison:
        op, left_value, right_value = comparison
        fallback += f". Here that is {show(left_value, 80)} {op} {show(right_value, 80)}."
    failure = Failure(
        message or fallback, actual=returned if returned != "None" else "", picture=picture
    )
    return failed("failed", failure, sameness=failure.actual + failure.cause)


def _statement(error: BaseException, folder: Path) -> str:
    """The line of the test that failed; for an `assert`, without its message."""
    where = where_in_lab(error, folder)
    return _statement_at(where[0].f_code.co_filename, where[1]) if where else ""


@cache
def _statement_at(file: str, number: int) -> str:
    line = linecache.getline(file, number).strip()
    try:
        statement = ast.parse(line).body[0]
    except (SyntaxError, IndexError):
        return line
    statement = next(
        (node for node in ast.walk(statement) if isinstance(node, ast.Assert)), statement
    )
    return f"assert {ast.unparse(statement.test)}" if isinstance(statement, ast.Assert) else line


def _from_unittest(error: BaseException) -> tuple[tuple[str, Any, Any] | None, str]:
    """The two sides of the outermost assertEqual or its kin, and the message."""
    entry = error.__traceback__
    while entry:
        frame = entry.tb_frame
        name, local = frame.f_code.co_name, frame.f_locals
        if frame.f_globals.get("__name__") == "unittest.case" and name.startswith("assert"):
            sides = [
                local[variable] for variable in frame.f_code.co_varnames[1:3] if variable in local
            ]
            if name in ("assertTrue", "assertFalse", "assertIsNone"):
                sides = [sides[0], {"assertTrue": True, "assertFalse": False}.get(name)]
            elif (
                "Not" in name
                or "Count" in name
                or not re.search(r"(?<!Less)(?<!Greater)Equal$|^assertIs$", name)
            ):
                break
            return ("==", sides[0], sides[1]), str(
                local.get("msg") or ""
            ) if "True" not in name and "False" not in name else ""
        entry = entry.tb_next
    return None, str(getattr(error, "msg", None) or error)
