"""This module calls the functions of a compiled submission, for `calls` tests.

The calls are made by a call server: the grader's own code, which runs in the student's sandboxed
process. It receives only arguments, never an expected answer.

A "line" is one `calls` test, written in Python, such as `s = Stack(); s.pop()`. A handle is the
Python object, such as `s`, that stands for an object or a pointer in the student's process.

Throughout, `wanted` is a function's signature in the reference (the staff's solution), and `found`
or `own` is its signature in the student's code.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from struct import error as StructError
from typing import Any, Literal, NoReturn, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from grader.errors import nearest
from grader.formats.text import shorten
from grader.judge import causes
from grader.judge.comparing.display import WIDTH
from grader.judge.interface import ProgramError
from grader.judge.outcomes import failed
from grader.model import Failure, Outcome, cause
from grader.model.fast_paths import is_on
from grader.model.signatures import Signature
from grader.sandbox.command import Running
from grader.sandbox.limits import Budget, Limit
from grader.sandbox.system import SandboxError

from .building import Build
from .crashes import crash_of, ends_the_program, error_of, over_a_limit
from .handles import Handle
from .processes import has_replied, reply_of
from .toolchain import ArgumentMismatch, Client
from .values import converted, fitted_arguments

T = TypeVar("T")

# The reply with which a server stops just before and after a timed call. An empty line resumes it.
_PAUSED = "paused"


class Stopped(BaseException):
    """Raised when a call gives no result, as after a crash or a timeout.

    It is a BaseException, so that `except Exception` in a lab's `setup` code can't swallow it.
    """

    def __init__(self, error: ProgramError | Outcome) -> None:
        self.error = error if isinstance(error, ProgramError) else ProgramError(error)


class Call(Struct):
    """The record of one call: its signatures, and its arguments before and after."""

    wanted: Signature
    """The reference's signature."""
    shown: str
    """The call as feedback shows it."""
    found: Signature | None = None
    """The student's signature, once it has been found."""
    before: list[Any] = []
    after: list[Any] = []
    assigned: Handle | None = None
    """The handle that the call returned, if feedback shows the call as an assignment."""

    def note_result(self, result: Any) -> None:
        """If the result is a handle, show the call as `p1 = f()`, since later calls mention p1."""
        if isinstance(result, Handle):
            self.shown, self.assigned = f"{result._label} = {self.shown}", result


def copy_back(arguments: Sequence[Any], after: Sequence[Any]) -> None:
    """Give the line's own lists, sets and dicts the contents that they have after a call."""
    for value, now in zip(arguments, after, strict=False):
        if value is now:
            continue
        if isinstance(value, list) and isinstance(now, list):
            value[:] = now
        elif isinstance(value, set | dict) and type(now) is type(value):
            value.clear()
            value.update(now)


def is_a_function(signature: Signature) -> bool:
    """Return whether it is a C function or a static method, which a line calls by its bare name."""
    return not (signature.needs_an_object or signature.is_constructor)


def _likeness(wanted: Signature, own: Signature) -> tuple[bool, ...]:
    """Rank how well `own` matches `wanted`. A helper class may have a method of the same name."""
    is_the_same_class = own.owner.rpartition(".")[2] == wanted.owner.rpartition(".")[2]
    is_nested = "$" in own.owner
    return (
        is_the_same_class,
        own.file == wanted.file,
        not is_nested,
        own.parameters == wanted.parameters,
    )


class Caller:
    """Calls functions in one build. `signatures` are the reference's, by function name."""

    def __init__(self, build: Build, signatures: Mapping[str, Sequence[Signature]]) -> None:
        self.build = build
        self.signatures = signatures
        self._running: Running | None = None
        self._budget = Budget()
        self.is_first = True
        """Whether the next request is the first since a reset, and so must see no earlier state."""
        self.client: Client
        """Speaks the language's protocol to the call server, which runs in the sandbox."""
        self.calls: list[Call] = []
        self.output = ""
        # The largest CPU time that any of the test's processes has used, less its start-up.
        self.seconds = 0.0
        self.cpu_used = 0.0
        """The total CPU time of the test's processes, including their start-up."""
        # How much of the current process's CPU time is already in `cpu_used`.
        self._cpu_counted = 0.0
        self.timed_seconds = 0.0
        """The CPU time spent in timed calls, since this was last set to 0."""

    def begin_test(self, budget: Budget) -> None:
        """Give the next test its own `budget` of resources, and a clean state."""
        self._budget = budget
        self.seconds = self.cpu_used = self._cpu_counted = 0
        if self._running:
            spare_seconds = self._running.limiter.budget.setup_seconds
            self._running.limiter.begin(replace(budget, setup_seconds=spare_seconds))
        self.start_over()

    def allow_only(self, seconds: float) -> None:
        """Leave `seconds` of CPU time to the running process, and to any that replaces it."""
        self._budget = replace(self._budget, cpu_seconds=seconds)
        if self._running:
            self._running.limiter.allow_only(seconds)

    def start_over(self) -> None:
        """Ensure that no state from earlier calls affects the next one."""
        self.is_first = True
        if not (self.build.toolchain.has_no_side_effects and is_on("reused-process")):
            self.close()

    def close(self) -> None:
        if self._running:
            self._running.close()
            self._running, self._cpu_counted = None, 0

    def forget_handles(self) -> None:
        """Start a new client, which knows none of the handles of earlier lines."""
        self.client = self.build.toolchain.client(self)

    def begin_line(self, called_members: Collection[str], not_copied: Collection[str]) -> None:
        """Prepare for a new line, clearing the recorded calls and the output.

        `called_members` are the names that the line calls as methods. `not_copied` are the methods
        whose results must stay in the student's process even if they are collections, such as
        `keys` in `it.keys().clear()`.
        """
        self.called_members, self.not_copied = called_members, not_copied
        self.calls, self.output = [], ""

    def call(self, name: str, *values: Any) -> Any:
        """Call the student's function and return its result.

        Changes to list, set and dict arguments are copied back, as if it were a Python function.
        """
        wanted, arguments = self._choose_overload(name, values)
        try:
            call, result = self._make(wanted, arguments)
        except Exception as error:  # Otherwise it would be blamed on the test line.
            raise SandboxError(f"a call could not be made: {error!r}") from error
        copy_back(values, call.after)
        return None if wanted.returns.kind == "void" else converted(result, wanted.returns)

    def _make(self, wanted: Signature, arguments: list[Any]) -> tuple[Call, Any]:
        """Call the student's version of `wanted`. Return the call's record and its result."""
        language = self.build.language
        pairs = zip(arguments, wanted.parameters, strict=True)
        shown = f"{wanted.name}({', '.join(language.show_argument(*pair) for pair in pairs)})"
        call = Call(wanted, shorten(shown, 2 * WIDTH), before=arguments)
        self.calls.append(call)
        call.found = found = self._find(wanted)
        # The arguments, in the types that the student declares.
        own = [converted(*pair) for pair in zip(arguments, found.parameters, strict=True)]
        try:
            result, after = self.client.call(found, own)
        except ArgumentMismatch as error:
            self.raise_cannot_be_called(str(error), found)
        call.note_result(result)
        call.after = [converted(*pair) for pair in zip(after, wanted.parameters, strict=True)]
        return call, result

    def _choose_overload(self, name: str, values: tuple[Any, ...]) -> tuple[Signature, list[Any]]:
        """Pick the overload that fits `values`, preferring one that needs no type conversion."""
        fitting, reason = [], ""
        for signature in filter(is_a_function, self.signatures[name]):
            try:
                fitting.append((signature, fitted_arguments(signature, values)))
            except (ValueError, OverflowError) as error:
                reason = f"{signature.text}: {error}"
        if not fitting:
            raise ArgumentMismatch(reason)
        return max(fitting, key=lambda pair: list(map(type, pair[1])) == list(map(type, values)))

    def _find(self, wanted: Signature) -> Signature:
        """Return the student's function that best fits `wanted`. Raises Stopped if none does."""
        build, accepts = self.build, self.build.language.accepts
        defined = build.toolchain.signatures()
        named = [each for each in defined if each.name == wanted.name]
        fitting = [
            each
            for each in named
            if len(each.parameters) == len(wanted.parameters)
            and all(map(accepts, wanted.parameters, each.parameters))
            and (wanted.returns.kind == "void" or accepts(wanted.returns, each.returns))
            and each.returns.kind != "other"
            and is_a_function(each)
        ]
        if fitting:
            return max(fitting, key=partial(_likeness, wanted))
        self.raise_missing(wanted.name, wanted.text, named)

    def raise_missing(self, name: str, wanted: str, same_name: Sequence[Signature]) -> NoReturn:
        """Fail the test because the student's code has no usable function called `name`.

        `wanted` is the reference's declaration, or "" if that is unknown. `same_name` are the
        student's functions that have the right name but the wrong signature.
        """
        build = self.build
        if lost := build.failure_if_removed(name):
            raise Stopped(lost)
        if same_name:
            own = same_name[0]
            failure = Failure(_declared_otherwise(name), expected=wanted, actual=own.text)
            raise Stopped(failed("missing", build.placed(failure, [(own.file, own.line)])))
        defined = build.toolchain.signatures()
        others = {each.name: each for each in defined if each.name not in self.signatures}
        advice = f" Write {wanted}." if wanted else ""
        failure = Failure(causes.undefined(name, f"Your code has no {name}.{advice}"))
        if alike := nearest(name, others.keys() - {name}, cutoff=0.75):
            explanation = (
                f"Your code has no {name}, but it has {alike}. The name must match exactly."
            )
            failure = build.placed(
                Failure(causes.undefined(name, explanation)),
                [(others[alike].file, others[alike].line)],
            )
        raise Stopped(failed("missing", failure, fingerprint=name))

    def raise_cannot_be_called(self, reason: str, own: Signature | None = None) -> NoReturn:
        places = [(own.file, own.line)] if own else []
        failure = self.build.placed(Failure(_cannot_be_called(reason)), places)
        raise Stopped(failed("failed", failure)) from None

    def exchange(self, request: str, decode: Callable[[str], T]) -> T:
        """Send one request to the call server, and return its decoded reply. Raises Stopped."""
        build = self.build
        if self._running is None:
            command = build.toolchain.caller()
            build.processes.folder.fill(build.data)
            self._running = build.processes.start(command, self._budget, is_a_caller=True)
        running, self.is_first = self._running, False
        abort, pauses = self._send(request, running), []
        # The server pauses around each timed call, so that its CPU time can be read here.
        while not abort and has_replied(running) and reply_of(running) == _PAUSED:
            pauses.append(running.limiter.cpu_used_once_idle())
            abort = self._send("", running)
        self.timed_seconds += pauses[-1] - pauses[0] if pauses else 0
        if not abort and has_replied(running) and reply_of(running):
            try:
                return decode(reply_of(running))
            except (ValueError, TypeError, LookupError, RecursionError, StructError):
                self.close()
                raise Stopped(failed("failed", Failure(_not_its_type()))) from None
        self._stop(over_a_limit(abort, running, build) if abort else None, running)

    def _send(self, text: str, running: Running) -> Limit | Literal["input"] | None:
        """Send one request, and wait for a reply. Return the limit that was exceeded, if any."""
        running.forget_output()
        running.keyboard.type(f"{text}\n".encode(), is_last=False)
        abort = running.wait(lambda: has_replied(running))
        # Marks are reports from the grader's own code in the program, such as of a leak.
        self.build.take_marks(running)
        cpu = running.limiter.cpu_used()
        self.seconds = max(self.seconds, cpu - running.limiter.budget.setup_seconds)
        self.cpu_used += cpu - self._cpu_counted
        self._cpu_counted = cpu
        self.output += b"".join(text for _, text in running.events).decode(errors="replace")
        return abort or ("output" if len(self.output) > self._budget.output_kb * 1024 else None)

    def _stop(self, error: ProgramError | None, running: Running) -> NoReturn:
        """Raise Stopped with `error` (an exceeded limit), or else with how the process failed."""
        crash = None if error else crash_of(running, self.build)
        # The process survives an ordinary exception, but maybe not exhausted memory or stack.
        is_ordinary = crash is not None and (bool(crash.raised) or crash.problem is not None)
        if not (is_ordinary and has_replied(running)):
            self.close()
        if crash:
            raise Stopped(error_of(crash, self.build))
        raise Stopped(error or failed("crashed", Failure(ends_the_program())))


@cause("wrong_signature")
def _declared_otherwise(function: str) -> str:
    return f"{function} is declared in another way than the lab asks for."


@cause("wrong_signature")
def _cannot_be_called(reason: str) -> str:
    return f"This call can't be made, since {reason}."


@cause("unusable_value")
def _not_its_type() -> str:
    return "What your code gives back is not of the type that it declares."
