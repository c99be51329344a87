"""`calls` and `generate`: the line is evaluated here as Python, and its calls are made there."""

from __future__ import annotations

import sys
from functools import partial
from importlib import import_module
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from grader.formats.text import plural, shorten
from grader.judge.answer_key import Answer, KeyEntry
from grader.judge.feedback.display import (
    WIDTH,
    Verbatim,
    draw,
    excerpt,
    is_grid,
    show,
    side_by_side,
)
from grader.judge.feedback.outcomes import failed
from grader.judge.feedback.values import first_differing_line, likely_cause, same, visible_lines
from grader.judge.frozen import freeze, thaw
from grader.judge.kinds.calls.evaluation import expression
from grader.judge.lab_setup import run_setup
from grader.model import Failure, Outcome
from grader.model.signatures import Type

from .building import Build
from .caller import Call, Caller, Stopped
from .values import has_single_floats

_SINGLE_PRECISION = 1e-5


class Seen(Struct):
    calls: list[Call]
    output: str
    result: Any = None
    stopped: Stopped | None = None
    is_plain: bool = False
    """The line is one call, so its result has that function's type."""

    @property
    def arguments(self) -> list[Any]:
        return self.calls[-1].after if self.calls else []


def perform(text: str, caller: Caller, setup: str, functions: list[str]) -> Seen:
    """Raises whatever the line itself does."""
    line = expression(text)
    namespace = run_setup(setup)
    for name in line.free:
        if name in functions:
            namespace.setdefault(name, partial(caller.call, name))
        elif name in sys.stdlib_module_names:
            namespace.setdefault(name, import_module(name))
    caller.forget()
    result, stopped = None, None
    try:
        for step in line.before:
            exec(step, namespace)
        result = eval(line.code, namespace)
        if line.is_call:
            function, (args, kwargs) = result
            result = function(*args, **kwargs)
    except Stopped as error:
        result, stopped = None, error
    is_plain = line.is_call and line.function in functions and len(caller.calls) == 1
    return Seen(caller.calls, caller.output, result, stopped, is_plain)


def answer_from(seen: Seen, text: str) -> Answer:
    if seen.stopped and seen.stopped.crash:
        return Answer(text, raised=seen.stopped.crash.raised[0], raised_at=len(seen.calls))
    return Answer(text, freeze(seen.result), output=seen.output, arguments=freeze(seen.arguments))


def judge_entry(
    entry: KeyEntry, tolerance: float, caller: Caller, build: Build, functions: list[str]
) -> Outcome:
    """A test's inputs share a process. One that fails there is tried again in its own."""

    def attempt(answer: Answer) -> Outcome:
        try:
            seen = perform(answer.call, caller, build.bundle.setup, functions)
        except Exception as error:
            cause = f"What your code returned can't be used as this test needs: {error}."
            return failed(
                "failed", Failure(shorten(cause, 300), call=answer.call), sameness="unusable"
            )
        return _in_context(
            _verdict(seen, answer, entry.compare, tolerance, build), seen, answer, build
        )

    for number, answer in enumerate(entry.answers):
        outcome = attempt(answer)
        if number and outcome.failure and outcome.word != "timeout":
            caller.start_over()
            outcome = attempt(answer)
        if outcome.word != "passed":
            return (
                replace(outcome, signature=f"{outcome.signature}.{number}")
                if number and outcome.failure
                else outcome
            )
    return Outcome()


def _verdict(
    seen: Seen, answer: Answer, compare: tuple[str, ...], tolerance: float, build: Build
) -> Outcome:
    if seen.stopped:
        crash = seen.stopped.crash
        is_expected = (
            crash and answer.raised in crash.raised and len(seen.calls) == answer.raised_at
        )
        return Outcome() if is_expected else seen.stopped.outcome
    wanted = seen.calls[-1].wanted if seen.calls else None
    returns = wanted.returns if wanted and seen.is_plain else None
    signatures = [each for call in seen.calls for each in (call.wanted, call.found) if each]
    if any(
        has_single_floats(kind) for each in signatures for kind in (each.returns, *each.parameters)
    ):
        tolerance = max(tolerance, _SINGLE_PRECISION)
    if answer.raised:
        cause = f"For this input your code should throw {answer.raised}, and it returned."
        return failed(
            "failed",
            Failure(
                cause,
                expected=f"throws {answer.raised}",
                actual=_shown(seen.result, returns, build),
            ),
        )
    if "output" in compare and (wrong := _wrong_output(answer.output, seen.output)):
        return wrong
    expected = thaw(answer.result)
    if "result" in compare and not same(expected, seen.result, tolerance):
        return _wrong_value(
            _likely_cause(expected, seen.result, returns, build),
            expected,
            seen.result,
            returns,
            build,
        )
    if "arguments" in compare and wanted:
        triples = zip(thaw(answer.arguments), seen.arguments, wanted.parameters, strict=False)
        for position, (expected, actual, of_type) in enumerate(triples, 1):
            if of_type.items and not same(expected, actual, tolerance):
                cause = f"After the call, argument {position} should be as shown."
                if actual == seen.calls[-1].before[position - 1]:
                    cause += " It is unchanged: assigning to a parameter leaves the caller's alone."
                return _wrong_value(cause, expected, actual, of_type, build)
    return Outcome()


def _shown(value: Any, of_type: Type | None, build: Build) -> str:
    return build.language.show(value, of_type) if of_type else show(value)


def _likely_cause(expected: Any, actual: Any, of_type: Type | None, build: Build) -> str:
    if isinstance(expected, bool) or None in (expected, actual):
        right, wrong = (shorten(_shown(each, of_type, build), 40) for each in (expected, actual))
        return (
            f"The answer should be {right}. "
            f"Follow this call by hand to see where your code decides on {wrong}."
        )
    items = (
        [*expected, *actual]
        if isinstance(expected, list | set) and type(actual) is type(expected)
        else [expected, actual]
    )
    # Only for these do Python's words hold in any language.
    if all(type(each) is int for each in items) or all(type(each) is float for each in items):
        return likely_cause(expected, actual)
    if type(expected) is type(actual) is str and "".join(expected.lower().split()) == "".join(
        actual.lower().split()
    ):
        return "Only spaces, or upper and lower case, differ."
    return "The result is not the expected one."


def _wrong_value(
    cause: str, expected: Any, actual: Any, of_type: Type | None, build: Build
) -> Outcome:
    left, right, column = side_by_side(
        *(Verbatim(_shown(each, of_type, build)) for each in (expected, actual))
    )
    picture = ""
    if is_grid(expected) and is_grid(actual) and len(expected) == len(actual):
        cells = [(r, c) for r in range(len(actual)) for c in range(len(actual))]
        wrong = [(r, c) for r, c in cells if actual[r][c] != expected[r][c]]
        picture = draw(actual, blame=wrong, caption="Yours; the marked cells differ.")
    return failed(
        "failed", Failure(cause, expected=left, actual=right, differs_at=column, picture=picture)
    )


def _wrong_output(expected: str, actual: str) -> Outcome | None:
    differing = first_differing_line(expected, actual)
    if differing is None:
        return None
    number, *lines = differing
    cause = f"Line {number} of what your code printed differs."
    if None in lines:
        counts = len(visible_lines(actual)), len(visible_lines(expected))
        cause = f"Your code printed {plural(counts[0], 'line')}, and should print {counts[1]}."
    left, right, column = side_by_side(
        *(Verbatim("(no such line)" if each is None else each) for each in lines)
    )
    return failed("failed", Failure(cause, expected=left, actual=right, differs_at=column))


def _in_context(outcome: Outcome, seen: Seen, answer: Answer, build: Build) -> Outcome:
    failure = outcome.failure
    if failure is None:
        return outcome
    steps = "; ".join(call.shown for call in seen.calls)
    shown = steps if seen.is_plain or expression(answer.call).before else answer.call
    failure = replace(failure, call=shorten(shown, 2 * WIDTH), output=excerpt(seen.output))
    if not failure.line and seen.calls and (found := seen.calls[-1].found):
        failure = build.placed(failure, [(found.file, found.line)])
    return replace(outcome, failure=failure)
