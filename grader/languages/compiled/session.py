"""This module runs one test on a compiled program: function calls, or a whole-program run.

A line of `calls`, such as `s = Stack(); s.pop()`, is evaluated as Python in the grader's process.
Each call that it makes to the student's functions is forwarded to the sandboxed process. A handle,
such as `s`, stands for an object or a pointer that stays in that process. A sequence is a series of
lines, called steps, that share their variables.

Each recorded call has two signatures: `wanted` is from the reference (the staff's solution), and
`found` is from the student's code.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any, Literal

from msgspec.structs import replace

from grader.formats.text import shorten
from grader.judge import causes
from grader.judge.comparing.display import Verbatim, excerpt
from grader.judge.comparing.likely_causes import likely_cause, wrong_result
from grader.judge.interface import (
    CallResult,
    Program,
    ProgramError,
    ProgramRequest,
    ProgramResult,
    Session,
)
from grader.judge.kinds.calls.lines import Line, read_line
from grader.judge.outcomes import UNUSABLE, failed
from grader.judge.retries import NEW_PROCESS, Retry
from grader.judge.setup import run_setup
from grader.model import Failure, Message
from grader.sandbox.limits import Budget

from .building import Build
from .caller import Call, Caller, Stopped, is_a_function
from .handles import NotComparable, without_handles
from .loops import run_in_bulk
from .running import run_built
from .toolchain import ArgumentMismatch
from .values import has_single_floats

# The least tolerance for a result that has been through a 32-bit float.
_SINGLE_PRECISION = 1e-5
# The most characters of a value that a sentence of feedback quotes.
_LONGEST_IN_A_SENTENCE = 40


class CompiledSession(Session):
    """One test's use of a build. `Session` (judge/interface.py) describes the public methods.

    `caller` sends the test's calls to the student's process, and records them.
    """

    def __init__(self, program: Program, build: Build, caller: Caller, budget: Budget) -> None:
        super().__init__(program)
        self._build = build
        self._caller = caller
        self._budget = budget
        self._run_seconds = 0.0
        # Whether an earlier line of this test may have left state in the process.
        self._has_leftovers = False
        self._is_one_call = False
        """Whether the last line was a single call of one of the student's functions."""
        # Whether the last line's value is the result of the last recorded call.
        self._ends_in_the_last_call = False
        # These are used only during a sequence. `_outline` is a line that mentions every name that
        # the steps use. `_declared` holds the variables that feedback has declared so far.
        self._outline: Line | None = None
        self._variables: dict[str, Any] | None = None
        self._declared: set[str] = set()
        self._shown_steps: list[str] = []
        # Whether the current step only builds an input, so that its loops may be sent in bulk.
        self._is_preparing = False
        self.observed: list[object] = []
        """What the code has returned and printed. It shows whether two runs of a test agree."""
        build.marks = []
        caller.begin_test(budget)

    def seconds_used(self) -> float:
        return max(self._caller.seconds, self._run_seconds)

    # For `calls`

    def perform(self, line: Line, compare: Sequence[str], retry: Retry | None = None) -> CallResult:
        """Run one line, and return its value, output and error. The other arguments are unused."""
        caller = self._caller
        if self._variables is None:
            caller.forget_handles()
        caller.begin_line(line.called_members, line.chained_calls if self._outline else ())
        result = CallResult(retry=NEW_PROCESS if self._has_leftovers else None)
        self._has_leftovers = True
        try:
            value = self._evaluate(line)
            result.value = without_handles(value)
            arguments = without_handles(
                caller.calls[-1].after if caller.calls else [], lenient=True
            )
            if self._variables is None:
                self._look_for_leaks(line)
        except Stopped as stopped:
            result.error = stopped.error
        except Exception as error:  # From the test line, e.g. on an unusable return value.
            result.error = _error_of_the_line(error, line)
        else:
            result.arguments = arguments
        result.output, result.steps = caller.output, len(caller.calls)
        self.observed.append((repr(result.value), result.output, result.error is None))
        last_name = caller.calls[-1].wanted.name if caller.calls else ""
        self._ends_in_the_last_call = line.is_call and line.function.rpartition(".")[2] == last_name
        is_a_function = line.is_call and line.function in self.program.key.signatures
        self._is_one_call = is_a_function and len(caller.calls) == 1
        if caller.calls:
            self._add_signature_details(result, line)
        elif not result.error and self._variables is None:
            fault = f"{line.text} uses nothing from the student's file, so it tests nothing."
            result.error = ProgramError(UNUSABLE, line_fault=fault)
        if self._variables is not None:
            self._shown_steps.append(" ".join(map(self._as_a_statement, caller.calls)))
        return result

    def _evaluate(self, line: Line) -> Any:
        namespace = self._variables or {}
        if not namespace:  # In a sequence, this is done once, for the names of all the steps.
            namespace = self._namespace_for(self._outline or line)
            self._variables = namespace if self._outline else None
        for statement, code in zip(line.steps, line.step_codes, strict=True):
            functions, client = self.program.key.names, self._caller.client
            if not (self._is_preparing and run_in_bulk(statement, namespace, functions, client)):
                exec(code, namespace)
        value = eval(line.last_code, namespace)
        if not line.is_call:
            return value
        # For a call, `last_code` gives the function and its arguments without calling it.
        function, (args, kwargs) = value
        return function(*args, **kwargs)

    def _namespace_for(self, line: Line) -> dict[str, Any]:
        """Return a value for each name that the line uses but doesn't define."""
        namespace = run_setup(self.program.bundle.setup)
        client = self._caller.client
        for name in line.free:
            signatures = self.program.key.signatures.get(name, ())
            if any(each.is_constructor for each in signatures):
                namespace.setdefault(name, client.class_named(name))
            elif any(map(is_a_function, signatures)):
                namespace.setdefault(name, partial(self._caller.call, name))
            elif name in client.builtins():
                namespace.setdefault(name, client.builtins()[name])
            elif name in sys.stdlib_module_names:
                namespace.setdefault(name, import_module(name))
        return namespace

    def _look_for_leaks(self, line: Line) -> None:
        """Have the student's process report any memory that this line leaked.

        A returned pointer must be freed only if the reference freed it, so the reference's run
        records those pointers in the answer key.
        """
        client, freed = self._caller.client, self.program.key.freed
        if self.program.conditions.is_reference and (pointers := client.freed_pointers()):
            freed[line.text] = pointers
        client.look_for_leaks(freed.get(line.text, ()))

    def _add_signature_details(self, result: CallResult, line: Line) -> None:
        """Add to `result` what the declared types imply, and the calls as the student sees them."""
        calls = self._caller.calls
        last = calls[-1]
        result.passed_by_value = [
            at for at, of in enumerate(last.wanted.parameters) if of.is_passed_by_value
        ]
        result.is_procedure = last.wanted.returns.kind == "void" and result.value is None
        result.least_tolerance = _SINGLE_PRECISION if any(map(_involves_a_float, calls)) else 0
        result.name = last.shown if self._is_one_call else ""
        if self._is_one_call or (line.steps and (self._ends_in_the_last_call or result.error)):
            result.shown = "; ".join(call.shown for call in calls)

    def reset(self) -> None:
        self._caller.start_over()
        self._has_leftovers = False
        self._outline = self._variables = None

    def next_input(self) -> None:
        """Do nothing: the inputs of one test share a process, since starting one is slow."""

    def as_written(self, value: Any, role: Literal["result", "output"] | int) -> Any:
        """Return `value` as the language writes it. A number as `role` is an argument's index."""
        if role == "output":
            return Verbatim(value)
        if role == "result" and not self._ends_in_the_last_call:
            return value
        signature = self._caller.calls[-1].wanted
        of_type = signature.returns if role == "result" else signature.parameters[role]
        return Verbatim(self._build.language.show(value, of_type))

    def why_wrong(self, expected: Any, result: CallResult) -> Message:
        actual = result.value
        if isinstance(expected, bool) or None in (expected, actual):
            right, wrong = (
                shorten(str(self.as_written(each, "result")), _LONGEST_IN_A_SENTENCE)
                for each in (expected, actual)
            )
            return wrong_result(
                f"The answer should be {right}. "
                f"Follow this call by hand to see where your code decides on {wrong}."
            )
        items = [expected, actual]
        if isinstance(expected, list | set) and type(actual) is type(expected):
            items = [*expected, *actual]
        # The generic explanations are language-neutral only for numbers.
        if set(map(type, items)) in ({int}, {float}):
            return likely_cause(expected, actual)
        if type(expected) is type(actual) is str and _letters(expected) == _letters(actual):
            return wrong_result("Only spaces, or upper and lower case, differ.")
        return wrong_result("The result is not the expected one.")

    def advice_on_argument(self, position: int) -> str:
        call = self._caller.calls[-1]
        if call.after[position] != call.before[position]:
            return ""
        return "It is unchanged: assigning to a parameter leaves the caller's alone."

    def located(self, failure: Failure, result: CallResult, *, is_wrong_result: bool) -> Failure:
        """Add the printed output and the called function to a failure."""
        found = self._caller.calls[-1].found if self._caller.calls else None
        return replace(failure, output=excerpt(result.output), function=found.name if found else "")

    # For `sequences` and `growth`

    def begin_sequence(self, outline: Line) -> None:
        self._caller.forget_handles()
        self._outline, self._variables, self._declared = outline, {}, set()
        self._shown_steps = []

    def steps_as_written(self, texts: Sequence[str]) -> list[str]:
        return [shown or text for shown, text in zip(self._shown_steps, texts, strict=False)]

    def perform_steps(self, texts: Sequence[str], *, quietly: bool = False) -> Iterator[CallResult]:
        for text in texts:
            self._is_preparing = quietly
            result = self.perform(read_line(text), ())
            self._is_preparing = False
            yield result
            if result.error and (quietly or not result.error.exceptions):
                return

    def _as_a_statement(self, call: Call) -> str:
        """Return a call as a line of the student's language, which declares any new variable."""
        handle = call.assigned
        if handle is None or handle._label in self._declared:
            return f"{call.shown};"
        self._declared.add(handle._label)
        return f"{handle._type_name} {call.shown};".replace("* ", "*", handle._type_name[-1] == "*")

    def perform_timed(self, line: Line, compare: Sequence[str]) -> tuple[CallResult, float]:
        client = self._caller.client
        error, _ = self._timed(partial(client.keep_calls, True))
        if error:
            return CallResult(error=error), 0
        result, seconds = self.perform(line, compare), self._caller.timed_seconds
        if not result.error or result.error.exceptions:
            result.error = self._timed(partial(client.keep_calls, False))[0] or result.error
        return result, seconds

    def repeat(self, count: int) -> tuple[ProgramError | None, float]:
        return self._timed(partial(self._caller.client.repeat_calls, count))

    def _timed(self, request: Callable[[], None]) -> tuple[ProgramError | None, float]:
        """Make a request. Return its error or None, and the CPU time spent in timed calls."""
        self._caller.timed_seconds = 0
        try:
            request()
        except Stopped as stopped:
            return stopped.error, 0
        return None, self._caller.timed_seconds

    def cpu_used(self) -> float:
        return self._caller.cpu_used

    def allow_only(self, seconds: float) -> None:
        self._caller.allow_only(seconds)

    # For `runs`

    def run(self, request: ProgramRequest) -> ProgramResult:
        self._caller.close()  # The call server would be using the program's working folder.
        is_reference = self.program.conditions.is_reference
        result, self._run_seconds = run_built(self._build, request, self._budget, is_reference)
        printed = "".join(text for kind, text in result.behaviour.events if kind == "out")
        self.observed.append((printed, result.error is None))
        return result

    def restart(self) -> None:
        """Do nothing: each run already gets a new process and a clean folder."""


def _error_of_the_line(error: Exception, line: Line) -> ProgramError:
    """Return the error for an exception in the line's own Python, with advice for its author."""
    fault = f"{line.text} fails with {type(error).__name__}: {error}. Correct the call."
    if isinstance(error, ArgumentMismatch):
        fault = f"the arguments of {line.text} don't suit {error}."
    elif isinstance(error, NotComparable):
        fault = f"{line.text} can't be compared, since {error}. End the line with a call or field."
    failure = Failure(causes.unusable_in_line(str(error)))
    return ProgramError(failed("failed", failure, fingerprint="unusable"), line_fault=fault)


def _involves_a_float(call: Call) -> bool:
    signatures = [call.wanted, call.found or call.wanted]
    types = [kind for each in signatures for kind in (each.returns, *each.parameters)]
    return any(map(has_single_floats, types))


def _letters(text: str) -> str:
    """Return the text in lower case, without whitespace."""
    return "".join(text.lower().split())
