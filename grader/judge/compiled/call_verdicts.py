"""Whether a call did what the reference's did, and if not, what to tell the student."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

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
from grader.judge.frozen import thaw
from grader.judge.kinds.calls.evaluation import expression
from grader.model import Failure, Outcome

from .building import Build
from .caller import Call, Caller
from .calls import Seen, perform
from .values import has_single_floats

_SINGLE_PRECISION = 1e-5
_LONGEST_CAUSE = 300
_LONGEST_IN_A_SENTENCE = 40

Show = Callable[[Any], str]


class CallTest:
    """One test of `calls` or `generate`, on one build."""

    def __init__(
        self, entry: KeyEntry, tolerance: float, caller: Caller, build: Build, functions: list[str]
    ) -> None:
        self._entry = entry
        self._tolerance = tolerance
        self._caller = caller
        self._build = build
        self._functions = functions

    def outcome(self) -> Outcome:
        """Its inputs share a process. One that fails there is tried again in its own."""
        for number, answer in enumerate(self._entry.answers):
            outcome = self._try(answer)
            if number and outcome.failure and outcome.word != "timeout":
                self._caller.start_over()
                outcome = self._try(answer)
            if number and outcome.failure:
                return replace(outcome, signature=f"{outcome.signature}.{number}")
            if outcome.word != "passed":
                return outcome
        return Outcome()

    def _try(self, answer: Answer) -> Outcome:
        try:
            seen = perform(answer.call, self._caller, self._build.bundle.setup, self._functions)
        except Exception as error:  # The line's own: it has used what an earlier call returned.
            cause = f"What your code returned can't be used as this test needs: {error}."
            failure = Failure(shorten(cause, _LONGEST_CAUSE), call=answer.call)
            return failed("failed", failure, sameness="unusable")
        outcome = self._verdict(seen, answer)
        if outcome.failure is None:
            return outcome
        return replace(outcome, failure=self._in_context(outcome.failure, seen, answer))

    def _verdict(self, seen: Seen, answer: Answer) -> Outcome:
        if seen.stopped:
            raised = seen.stopped.crash.raised if seen.stopped.crash else ()
            is_expected = answer.raised in raised and len(seen.calls) == answer.raised_at
            return Outcome() if is_expected else seen.stopped.outcome
        shown: Show = show
        if seen.is_plain:
            shown = partial(self._build.language.show, of_type=seen.calls[0].wanted.returns)
        if answer.raised:
            cause = f"For this input your code should throw {answer.raised}, and it returned."
            failure = Failure(cause, expected=f"throws {answer.raised}", actual=shown(seen.result))
            return failed("failed", failure)
        compare, expected = self._entry.compare, thaw(answer.result)
        if "output" in compare and (wrong := _wrong_output(answer.output, seen.output)):
            return wrong
        if "result" in compare and not self._same(expected, seen.result, seen):
            cause = _likely_cause(expected, seen.result, shown)
            return _wrong_value(cause, expected, seen.result, shown)
        if "arguments" in compare and seen.calls:
            return self._about_arguments(thaw(answer.arguments), seen)
        return Outcome()

    def _same(self, expected: Any, actual: Any, seen: Seen) -> bool:
        least = _SINGLE_PRECISION if any(map(_involves_a_float, seen.calls)) else 0
        return same(expected, actual, max(self._tolerance, least))

    def _about_arguments(self, wanted: list[Any], seen: Seen) -> Outcome:
        call = seen.calls[-1]
        arguments = zip(wanted, call.before, call.after, call.wanted.parameters, strict=False)
        for position, (expected, before, after, of_type) in enumerate(arguments, 1):
            if of_type.items and not self._same(expected, after, seen):
                cause = f"After the call, argument {position} should be as shown."
                if after == before:
                    cause += " It is unchanged: assigning to a parameter leaves the caller's alone."
                shown = partial(self._build.language.show, of_type=of_type)
                return _wrong_value(cause, expected, after, shown)
        return Outcome()

    def _in_context(self, failure: Failure, seen: Seen, answer: Answer) -> Failure:
        text = answer.call
        if seen.is_plain or expression(answer.call).before:
            text = "; ".join(call.shown for call in seen.calls)
        failure = replace(failure, call=shorten(text, 2 * WIDTH), output=excerpt(seen.output))
        found = seen.calls[-1].found if seen.calls else None
        if failure.line or found is None:
            return failure
        return self._build.placed(failure, [(found.file, found.line)])


def _involves_a_float(call: Call) -> bool:
    signatures = [call.wanted, call.found or call.wanted]
    types = [kind for each in signatures for kind in (each.returns, *each.parameters)]
    return any(map(has_single_floats, types))


def _likely_cause(expected: Any, actual: Any, shown: Show) -> str:
    if isinstance(expected, bool) or None in (expected, actual):
        right = shorten(shown(expected), _LONGEST_IN_A_SENTENCE)
        wrong = shorten(shown(actual), _LONGEST_IN_A_SENTENCE)
        return (
            f"The answer should be {right}. "
            f"Follow this call by hand to see where your code decides on {wrong}."
        )
    items = [expected, actual]
    if isinstance(expected, list | set) and type(actual) is type(expected):
        items = [*expected, *actual]
    # Only for numbers do Python's words hold in any language.
    if set(map(type, items)) in ({int}, {float}):
        return likely_cause(expected, actual)
    if type(expected) is type(actual) is str and _letters(expected) == _letters(actual):
        return "Only spaces, or upper and lower case, differ."
    return "The result is not the expected one."


def _letters(text: str) -> str:
    return "".join(text.lower().split())


def _wrong_value(cause: str, expected: Any, actual: Any, shown: Show) -> Outcome:
    left, right, column = side_by_side(Verbatim(shown(expected)), Verbatim(shown(actual)))
    failure = Failure(cause, expected=left, actual=right, differs_at=column)
    if is_grid(expected) and is_grid(actual) and len(expected) == len(actual):
        cells = [(r, c) for r in range(len(actual)) for c in range(len(actual))]
        wrong = [(r, c) for r, c in cells if actual[r][c] != expected[r][c]]
        picture = draw(actual, blame=wrong, caption="Yours; the marked cells differ.")
        failure = replace(failure, picture=picture)
    return failed("failed", failure)


def _wrong_output(expected: str, actual: str) -> Outcome | None:
    differing = first_differing_line(expected, actual)
    if differing is None:
        return None
    number, *lines = differing
    cause = f"Line {number} of what your code printed differs."
    if None in lines:
        printed = plural(len(visible_lines(actual)), "line")
        cause = f"Your code printed {printed}, and should print {len(visible_lines(expected))}."
    wanted, given = (Verbatim("(no such line)" if each is None else each) for each in lines)
    left, right, column = side_by_side(wanted, given)
    return failed("failed", Failure(cause, expected=left, actual=right, differs_at=column))
