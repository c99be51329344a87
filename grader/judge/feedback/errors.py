"""Errors and breached limits, as failures that a first-year student can act on.

Kinds of check take all that they need for this from here. The wording for exceptions is in
`advice`, that for absent names in `missing`, and the choice of a line in `places`.
"""

from __future__ import annotations

from typing import NamedTuple

from msgspec.structs import replace

from grader.analysis.source import Source
from grader.formats.text import plural
from grader.model import Failure, Outcome
from grader.model.results import OutcomeWord
from grader.sandbox.host.record import TestRecord, frames_of
from grader.sandbox.host.terms import Halted, HaltKind

from .advice import describe, guess_for, is_refusal
from .blame import Blamed
from .display import excerpt
from .missing import missing_name, syntax_failure
from .outcomes import failed
from .places import at_deepest_frame, at_definition, at_return, at_runaway_loop, with_call

__all__ = [
    "at_definition",
    "at_return",
    "describe",
    "explain",
    "failed",
    "in_context",
    "missing_name",
    "syntax_failure",
]

_OUTPUT_LINES = 8
_OUTPUT_LINES_OF_A_TEST = 12
_OUTPUT_LINES_OF_A_FLOOD = 4
_RUNAWAYS = ("timeout", "memory", "flood")

_ASKS = (
    "Your code calls input(), and this test has nothing more to type. "
    "A function gets its data from its parameters."
)
_ASKS_AGAIN = (
    "Your code asks for more input than this test types. Check how many times it calls input()."
)
_HALTS_EXPLAINED: dict[HaltKind, tuple[OutcomeWord, str]] = {
    "cpu": (
        "timeout",
        "Your code ran out of time ({seconds}). Look for a loop that never ends, or repeated work.",
    ),
    "wall": (
        "timeout",
        "Your code ran out of time ({seconds}) while sleeping or waiting. Remove the wait.",
    ),
    "memory": (
        "memory",
        "Your code ran out of memory ({detail} MB). "
        "Look for a list or string that never stops growing.",
    ),
    "output": (
        "flood",
        "Your code printed more than {detail} KB. Look for a print in a loop that never ends.",
    ),
    "disk": (
        "flood",
        "Your code wrote more than {detail} MB of files. "
        "Look for a write in a loop that never ends.",
    ),
    "input": ("input", _ASKS),
    "crash": (
        "crashed",
        "Python itself stopped while running your code. "
        "os._exit() or very deep recursion does that.",
    ),
    "value": ("failed", "A value from your code {detail}, so it can't be checked."),
    "garbled": (
        "crashed",
        "Your code sent the grader something that it can't read. Return ordinary values.",
    ),
}


class _Reading(NamedTuple):
    word: OutcomeWord
    cause: str
    sameness: str


def explain(error: BaseException, source: Source, record: TestRecord) -> Outcome:
    """The outcome for a halt, or for an exception that came out of the student's code."""
    if isinstance(error, Halted) and (outcome := _absent_code(error, source)):
        return outcome
    word, cause, sameness = _read(error, source, record)
    if word == "input" and any(kind == "typed" for kind, _ in record.console.events):
        cause = _ASKS_AGAIN
    lines = _OUTPUT_LINES_OF_A_FLOOD if word == "flood" else _OUTPUT_LINES
    output = excerpt(record.console.transcript(), lines)
    frames = frames_of(error) or ()
    guess = guess_for(error, source, frames) if word == "error" else None
    failure = Failure(cause, output=output, is_refusal=is_refusal(error), guess=guess)
    locate = at_runaway_loop if word in _RUNAWAYS else at_deepest_frame
    return failed(word, locate(failure, source, frames), sameness=sameness)


def in_context(
    outcome: Outcome, call: Blamed | None, source: Source, record: TestRecord
) -> Outcome:
    """A failed test's outcome, with the call, the student's line and what was printed."""
    failure = outcome.failure
    if call is None or failure is None or outcome.word in ("missing", "syntax"):
        return outcome
    if not failure.output and not failure.picture:
        output = excerpt(record.console.transcript(), _OUTPUT_LINES_OF_A_TEST)
        failure = replace(failure, output=output)
    return replace(outcome, failure=with_call(failure, source, call))


def _absent_code(halt: Halted, source: Source) -> Outcome | None:
    """The outcome, if the test reached for something that isn't there or didn't compile."""
    if halt.kind == "missing":
        return missing_name(halt.detail, source)
    if halt.kind == "syntax":
        for problem in source.syntax_problems:
            if f"{problem.file}:{problem.line}" == halt.detail:
                return syntax_failure(problem, source)
    return None


def _read(error: BaseException, source: Source, record: TestRecord) -> _Reading:
    if isinstance(error, Halted):
        word, template = _HALTS_EXPLAINED.get(error.kind, _HALTS_EXPLAINED["garbled"])
        seconds = plural(round(error.detail, 1), "second") if word == "timeout" else ""
        cause = template.format(detail=error.detail, seconds=seconds)
        return _Reading(word, cause, sameness=error.kind)
    if isinstance(error, EOFError) and record.starved_at:
        return _Reading("input", _ASKS, sameness="")
    cause = describe(error, source, frames_of(error) or ())
    return _Reading("error", cause, sameness=type(error).__name__)
