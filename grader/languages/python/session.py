"""This module runs one test of `calls`, `sequences`, `growth` or `runs` on Python code.

These are kinds of check that a lab can have. `calls` are lines such as `area(2)`. `sequences` run
several lines, called steps, that share variables, and `growth` times such steps on larger and
larger inputs. `runs` run the whole program on some input. `Session` (judge/interface.py) describes
the methods that are overridden here.

An isolated test runs in the grader's process, and calls the student's code through proxies. Any
other test runs wholly in the student's process.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from grader.judge.answer_key import Answer, KeyEntry, Pictures
from grader.judge.comparing.display import WIDTH
from grader.judge.comparing.likely_causes import RESULT, VARIABLE, likely_cause
from grader.judge.interface import (
    CallResult,
    Node,
    ProgramError,
    ProgramRequest,
    ProgramResult,
    Session,
)
from grader.judge.kinds.calls.lines import Line
from grader.judge.kinds.pictures import has_pictures
from grader.judge.retries import ALWAYS_EQUAL, TURTLE_HOME, Retry
from grader.languages.python.calls.errors import error_of
from grader.languages.python.calls.isolated import perform_isolated
from grader.languages.python.calls.performed import Performed
from grader.languages.python.calls.steps import Steps
from grader.languages.python.calls.whole import perform_whole
from grader.languages.python.feedback.places import at_assignment, at_return
from grader.model import Check, Failure, Message, Outcome, cause
from grader.values.remote import is_remote

from .staff_code import have_no_side_effects, with_errors_explained

if TYPE_CHECKING:
    from .program import PythonProgram


class PythonSession(Session):
    """One test of a Python program. Creating the session begins the test."""

    program: PythonProgram

    def __init__(self, program: PythonProgram, entry: KeyEntry) -> None:
        """Begin the test that `entry`, its record in the answer key, describes."""
        super().__init__(program)
        self._entry = entry
        self._sandbox = program.sandbox
        # A test that only reads variables can share the previous test's import, unless stand-ins
        # (helpers from the reference solution) are to replace the student's helpers.
        self._only_reads = entry.only_reads and not program.conditions.stand_ins
        # How many times the test has imported the code: once for each line or sequence. The time
        # that importing takes isn't charged to the test.
        self._imports = 0
        self._steps: Steps | None = None
        """The sequence that has begun, if any."""
        self._line: Line | None = None
        self._value: Any = None
        """The value of `_line`, which is the last line that was performed."""
        if self._only_reads:
            program.begin_reading(entry)
        else:
            program.begin_test(entry)

    def judge(self, work: Callable[..., Outcome], *args: Any) -> Outcome:
        """Return `work(self, *args)`, or the outcome for an error in the student's code."""
        return with_errors_explained(self.program, lambda: work(self, *args))

    def seconds_used(self) -> float:
        return self.program.seconds_used(self._imports)

    # For `calls`

    def perform(self, line: Line, compare: Sequence[str], retry: Retry | None = None) -> CallResult:
        """Run one line. `compare` lists what the test compares, such as "result" or "output".

        `retry` is the reason for a rerun. With TURTLE_HOME, a turtle that the file's top level
        moved is first put back. With ALWAYS_EQUAL, the values that the line tests are searched for
        objects that claim to equal anything.
        """
        program, sandbox = self.program, self._sandbox
        self._imports += 1
        has_moved_turtle = False
        # Reading a variable draws nothing, so such a line is judged on what the import drew.
        if has_pictures(compare) and not line.draws_nothing:
            modules, goes_home = list(sandbox.modules), retry == TURTLE_HOME
            has_moved_turtle = sandbox.request("begin_pictures", modules, goes_home) is True
        requests_before = sandbox.requests
        performed = self._perform(line, compare, retry)
        program.evidence.is_as_imported = self._only_reads and sandbox.record.has_only_read
        result = self._result(line, performed, is_idle=sandbox.requests == requests_before)
        return replace(result, retry=TURTLE_HOME if has_moved_turtle else None)

    def _result(self, line: Line, performed: Performed, *, is_idle: bool = False) -> CallResult:
        """Convert what the line did to a CallResult. `is_idle` means it never used the sandbox."""
        self._line, self._value = line, performed.value
        return CallResult(
            value=performed.value,
            arguments=performed.arguments,
            output=self._sandbox.record.console.output(),
            error=error_of(performed, line, self.program, is_idle=is_idle),
            steps=performed.steps,
            shown=performed.shown if len(performed.shown) < 2 * WIDTH else "",
            has_always_equal_object=performed.has_always_equal_object,
        )

    def _perform(self, line: Line, compare: Sequence[str], retry: Retry | None) -> Performed:
        program, sandbox = self.program, self._sandbox
        if self._entry.mode == "isolated":
            setup, key = program.bundle.setup, program.key
            return perform_isolated(line, sandbox, setup, key, only_reads=self._only_reads)
        if self._steps:
            return self._steps.perform(line, compare)
        self._contain_side_effects_of(line)
        request = program.line_request(line, compare, keeps_tested_values=retry == ALWAYS_EQUAL)
        return perform_whole(request, sandbox)

    def _contain_side_effects_of(self, line: Line) -> None:
        """If the lab's line may have side effects, give it a clean folder, and retire the process.

        The process is then replaced before the next test, so that the effects can't reach it.
        """
        program = self.program
        if not have_no_side_effects(program, [program.bundle.setup, line.text]):
            self._sandbox.mark_dirty()
            program.supervisor.prepare_folder()

    def reset(self) -> None:
        self._steps = None
        self.program.start_over()

    @property
    def has_only_read(self) -> bool:
        return self.program.evidence.is_as_imported

    def why_wrong(self, expected: Any, result: CallResult) -> Message:
        subject = VARIABLE if self._sandbox.record.variables_read else RESULT
        return likely_cause(expected, result.value, result.output, subject)

    def advice_on_argument(self, position: int) -> str:
        return (
            "Assigning to a parameter leaves the caller's value alone; "
            "methods such as append, and items[i] = ..., change it."
        )

    def located(self, failure: Failure, result: CallResult, *, is_wrong_result: bool) -> Failure:
        """Return the failure with the line at fault: an assignment or a return."""
        record, source = self._sandbox.record, self.program.source
        if record.last_call:
            failure = replace(failure, function=record.last_call.name)
        if failure.line:
            return failure
        if record.variables_read:
            assert self._line
            if type(result.value).__name__ == "ellipsis":
                failure = Failure(_still_the_placeholder(), call=failure.call)
            return at_assignment(failure, source, self._line.free)
        if record.last_call and is_wrong_result:
            return at_return(failure, source, record.last_call)
        return failure

    # For `sequences` and `growth`

    def begin_sequence(self, outline: Line) -> None:
        """Start a sequence. `outline` is a line that uses every name that the steps will use."""
        self._imports += 1
        self._contain_side_effects_of(outline)
        self._steps, self._line = Steps(self.program, outline), outline

    def perform_steps(self, texts: Sequence[str], *, quietly: bool = False) -> list[CallResult]:
        assert self._steps and self._line
        results = self._steps.perform_all(texts, quietly=quietly)
        return [self._result(self._line, results)] if isinstance(results, Performed) else results

    def perform_timed(self, line: Line, compare: Sequence[str]) -> tuple[CallResult, float]:
        assert self._steps
        performed, seconds = self._steps.perform_timed(line, compare)
        return self._result(line, performed), seconds

    def repeat(self, count: int) -> tuple[ProgramError | None, float]:
        assert self._steps and self._line
        performed, seconds = self._steps.repeat(self._line, count)
        return self._result(self._line, performed).error, seconds

    def cpu_used(self) -> float:
        return self.program.supervisor.limiter.cpu_used()

    def allow_only(self, seconds: float) -> None:
        self.program.supervisor.limiter.allow_only(seconds)

    def structure(self, variable: str) -> list[Node]:
        assert self._steps
        return self._steps.structure(variable)

    # For `runs`

    def run(self, request: ProgramRequest) -> ProgramResult:
        from .running import run_python

        return run_python(self.program, request)

    def restart(self) -> None:
        self.program.begin_again()

    def why_silent(self) -> Message | None:
        """Explain a program that printed nothing because it never calls its functions."""
        body = self.program.source.own[0].tree.body
        names = [node.name for node in body if isinstance(node, ast.FunctionDef)]
        definitions = ast.FunctionDef | ast.Import | ast.ImportFrom
        if not names or not all(isinstance(node, definitions) for node in body):
            return None
        return _never_called("main" if "main" in names else names[-1])

    # Plots and turtle drawings. Few labs have them, so these methods import their modules late.

    def pictures(self, check: Check) -> Pictures:
        from grader.languages.python.pictures.recording import pictures_of

        return pictures_of(self.program, check, self._possible_figure())

    def compare_pictures(self, expected: Pictures, tolerance: float) -> Outcome:
        from grader.languages.python.pictures.judging import judge_pictures

        # If the pictures come from running the whole file, extra plots are allowed.
        among_others = self._line is None or self._line.draws_nothing
        return judge_pictures(
            expected,
            self._sandbox,
            tolerance,
            among_others=among_others,
            holder=self._possible_figure(),
        )

    def illustrated(self, answer: Answer, check: Check) -> Answer:
        from grader.languages.python.pictures.recording import illustrated

        return illustrated(answer, check, self.program)

    def _possible_figure(self) -> Any:
        """If the last line was just a variable, such as `fig`, return the proxy for its value.

        That value may be the figure to judge. Return None for any other line, or a copied value.
        """
        return (
            self._value if self._line and self._line.variable and is_remote(self._value) else None
        )


@cause("wrong_result")
def _still_the_placeholder() -> str:
    return "It is still the ... of the starter. Put your answer in its place."


@cause("wrong_output")
def _never_called(function: str) -> str:
    return f"It defines {function}, but no line at the left margin calls it."
