"""This module defines the interfaces that a language adapter implements for the judge.

A `Workspace` holds one lab's folders and processes. It loads a submission as a `Program`, which
gives each test a `Session`. In a session, the test runs lines of `calls` or the whole program.

The same interfaces run the reference (the staff's solution), and serve a self-check (a student's
own run of the public tests). For the run modes "isolated" and "in-process", see `RunMode` in
answer_key.py.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from grader.adapters import language_of_lab
from grader.model import Check, Failure, LabBundle, Message, Outcome, ProgramRun
from grader.sandbox.limits import Budget

from .answer_key import Answer, AnswerKey, KeyEntry, Pictures, RunMode, solution_files
from .budget import AMPLE_MULTIPLE, TimeBudget, budget_for, reference_budget, short_timeout
from .retries import Retry

if TYPE_CHECKING:
    from grader.judge.kinds.calls.lines import Line
    from grader.judge.kinds.rules import RuleChecker
    from grader.judge.kinds.runs.behaviour import Behaviour, Draw
    from grader.judge.patching import Patcher

T = TypeVar("T")
P = TypeVar("P", bound="Program")


class Conditions(Struct, frozen=True):
    """The settings for one round of tests."""

    fail_fast: bool = False
    stand_ins: tuple[str, ...] = ()
    """The student's helper functions to replace with the reference's versions, in a rerun."""
    is_reference: bool = False
    time: Literal["usual", "student", "ample", "short"] = "usual"
    """Which time limit applies.

    "usual" is the lab's limit for a submission, and a far higher one for the reference. "student"
    holds the reference to a submission's limit. "ample" is longer, for reruns that have overhead,
    and "short" is just enough to find which call never ends.
    """
    is_a_search: bool = False
    """Whether the grader is searching for a fix by trying edits, many of which loop forever."""


class Evidence(Struct):
    """Facts gathered while running a program's tests, other than their outcomes."""

    time_budget: TimeBudget = field(default_factory=TimeBudget)
    names_used: set[str] = field(default_factory=set)
    """The names that the tests took from the program."""
    unconfirmed: set[str] = field(default_factory=set)
    """The tests that passed in the student's process, and can't run isolated."""
    ran_program: bool = False
    """Whether a test ran the code as a whole program."""


class ProgramError(Struct, frozen=True):
    """The reason why the code didn't return or finish: an exception, a crash or a limit."""

    outcome: Outcome
    """The test's outcome, unless the reference raises the same exception."""
    exceptions: tuple[str, ...] = ()
    """The name of the exception's class, then the names of the other classes that it counts as."""
    is_deliberate: bool = False
    """Whether the code's own `raise` or `throw` caused it. A test can expect only such errors."""
    line_fault: str = ""
    """The message for the lab's author, if the line of `calls` itself failed."""


class CallResult(Struct):
    """The result of running one line of `calls`."""

    value: Any = None
    arguments: list[Any] = field(default_factory=list)
    """The arguments of the line's last call, as they are after the call."""
    output: str = ""
    error: ProgramError | None = None
    steps: int = 0
    """How many of the line's statements ran. An expected exception must come at the same one."""
    shown: str = ""
    """The line as the student should see it, if not as it is written."""
    retry: Retry | None = None
    """A reason to run the line again if it fails."""
    has_always_equal_object: bool = False
    """The code gave an object that claims to equal anything."""

    # Only a language with declared types knows these.
    name: str = ""
    """The test's name, in the language's own syntax."""
    is_procedure: bool | None = None
    """Whether the function is declared to return nothing."""
    passed_by_value: Collection[int] = ()
    """The positions of the arguments that no call could change."""
    least_tolerance: float = 0
    """The smallest tolerance that the precision of the declared types allows."""


class Node(Struct, frozen=True):
    """One object of a linked structure."""

    values: list[tuple[str, str]]
    """The name and the text of each field that holds a plain value."""
    links: list[tuple[str, int | None]]
    """The name of each field that holds another object, and that object's index among the nodes.

    The index is None if the link is empty.
    """


class ProgramRequest(Struct, frozen=True):
    """A request to run a whole program once."""

    run: ProgramRun
    files: Mapping[str, bytes]
    """The files to put in the program's folder first."""
    draws: Sequence[Draw] = ()
    """The values to give to the program's random calls, in order."""
    draws_by_place: bool = False
    """Replay each random value by its position among the choices, rather than by its text."""
    wanted: Collection[str] | None = None
    """The files to return. None returns all written files, and the random values too."""
    retry: Retry | None = None


class ProgramResult(Struct):
    """The result of running a whole program once."""

    behaviour: Behaviour
    error: ProgramError | None = None
    refused_draw: tuple[str, str] | None = None
    """A scripted random value that the code couldn't have drawn, and the choices it drew from."""
    has_exit_code: bool = True
    """False if the exit code means nothing, since a beginner's `main` may leave it unset."""
    retry: Retry | None = None
    """A reason to discard this run and run the program again."""


class Workspace(ABC):
    """One lab's folders and processes, set up once per judge and reused for each submission."""

    def __init__(self, bundle: LabBundle, secrets: Iterable[str]) -> None:
        """`bundle` has the lab's checks and files. `secrets` are paths hidden from student code."""
        self.bundle = bundle
        self.secrets = tuple(secrets)
        self._live_reference: Program | None = None
        self.language = language_of_lab(bundle)
        self.checks = {check.id: check for check in bundle.checks}

    @abstractmethod
    def load(self, files: Mapping[str, bytes], key: AnswerKey, conditions: Conditions) -> Program:
        """Build or import a submission, recovering what it can. It is valid until the next load."""

    @abstractmethod
    def load_reference(self, *, as_program: bool) -> AbstractContextManager[Program]:
        """Load the reference and validate the checks. Its key has names, but no tests yet.

        Raises BrokenCheck or LabError.
        """

    @abstractmethod
    def end_processes(self) -> None:
        """Kill any process that still runs a submission's code."""

    @abstractmethod
    def disk_is_full(self) -> bool:
        """Return whether the disk is full, in which case a failure may not be the student's."""

    def patcher(self, files: Mapping[str, bytes], key: AnswerKey) -> Patcher | None:
        """Load a submission in order to try edits on it. Return None if it can't be loaded.

        Only a language with the feature "pointing" has this.
        """
        raise NotImplementedError

    def live_reference(self, key: AnswerKey) -> Program:
        """Return the reference, for questions that the key can't answer.

        It is loaded in a second workspace, so that it shares no process or folder with a student.
        """
        if self._live_reference is None:
            second = self.language.workspace(self.bundle, key, self.secrets)
            conditions = Conditions(is_reference=True, time="student")
            with ExitStack() as on_failure:
                on_failure.callback(second.close)
                self._live_reference = second.load(solution_files(self.bundle), key, conditions)
                on_failure.pop_all()
        return self._live_reference

    def close(self) -> None:
        if self._live_reference:
            self._live_reference.workspace.close()


class Program(ABC):
    """A submission or the reference, ready to be tested."""

    evidence: Evidence
    start_seconds = 0.0
    """The runtime's start-up time, which a self-check's time budget doesn't count."""

    def __init__(self, workspace: Workspace, key: AnswerKey, conditions: Conditions) -> None:
        self.workspace = workspace
        self.bundle = workspace.bundle
        self.key = key
        self.conditions = conditions

    def under(self: P, **conditions: Any) -> P:
        """Return a copy of this program with other conditions. The evidence is shared."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), conditions=replace(self.conditions, **conditions))
        return other

    @property
    def wants_feedback(self) -> bool:
        """Whether anyone will read about a failure, so that it is worth further runs to explain."""
        return not (self.conditions.fail_fast or self.conditions.stand_ins)

    def check_of(self, entry: KeyEntry) -> Check:
        return self.workspace.checks[entry.test.check]

    # Running a test

    @abstractmethod
    def in_session(
        self, entry: KeyEntry, lines: Sequence[str], work: Callable[..., T], *args: Any
    ) -> T:
        """Call `work(session, *args)` with a new session, in which it will run `lines`.

        That may happen in another process, so `work`, its arguments and its result must pickle.
        """

    def judge(
        self, entry: KeyEntry, lines: Sequence[str], work: Callable[..., Outcome], *args: Any
    ) -> Outcome:
        """Like `in_session`, but `work` returns an outcome, and its time is counted."""
        return self.in_session(entry, lines, _judge_in, work, *args)

    def perform_batch(self, entries: Sequence[KeyEntry]) -> dict[str, CallResult]:
        """Run as many tests' lines as possible in one batch, and return results by test id."""
        return {}

    def budget(self, entry: KeyEntry | None) -> Budget:
        """Return a test's limits under the current conditions. With no entry, the general ones."""
        limits, conditions = self.bundle.limits, self.conditions
        seconds = entry.seconds if entry else 0
        if conditions.time == "short":
            budget = short_timeout(limits, seconds)
        elif conditions.is_reference and conditions.time != "student":
            budget = reference_budget(limits)
        elif conditions.stand_ins or conditions.time == "ample":
            budget = budget_for(limits, seconds, multiple=AMPLE_MULTIPLE)
        else:
            budget = budget_for(limits, seconds)
        if entry is None or conditions.is_reference:
            return budget
        deadline = self.evidence.time_budget.deadline(seconds, is_retry=bool(conditions.stand_ins))
        return replace(budget, deadline=deadline + self.start_seconds)

    def count_time(self, outcome: Outcome, began: float) -> None:
        """Charge the time of a failure or a retry to the self-check's time budget."""
        if self.conditions.stand_ins or outcome.failure:
            self.evidence.time_budget.spent += max(0, monotonic() - began - self.start_seconds)

    @abstractmethod
    def load_failure(self, check: Check) -> Outcome | None:
        """Return the outcome of this check's tests if the program failed to load for them."""

    @abstractmethod
    def rule_checker(self) -> RuleChecker: ...

    def with_demo_code(self) -> Program | None:
        """Reload the program with its demo code, or return None if that can't change an outcome.

        Demo code is top-level code that only tries the functions out. It is normally skipped.
        """
        return None

    # What goes into its Run

    @property
    @abstractmethod
    def compiles(self) -> bool: ...

    @property
    @abstractmethod
    def protections(self) -> tuple[str, ...]:
        """The kinds of confinement that the program ran under."""

    @abstractmethod
    def refused(self) -> set[str]:
        """Return the operations that the sandbox has refused the program, as keys of REFUSALS."""

    @abstractmethod
    def annotated(self, entry: KeyEntry, outcome: Outcome) -> Outcome:
        """Return the outcome with the adapter's additions, such as compiler warnings."""

    @abstractmethod
    def notes(self, public: Iterable[Outcome]) -> list[Message]:
        """Return notes for the student, given the outcomes of the public tests."""

    @abstractmethod
    def shapes(self) -> tuple[int, ...]:
        """Return digests of the code's statements, for matching it with known mistakes."""

    def suspicions(self) -> tuple[Message, ...]:
        """Return signs that the code forged a pass which no isolated run could confirm."""
        return ()

    def with_names_guessed(self, outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
        """Return the outcomes that can gain a "Did you mean ...?" hint, with the hint added.

        The program is not used again after this call.
        """
        return {}

    # Only for the reference

    @abstractmethod
    def without_evidence(self) -> AbstractContextManager[None]:
        """Return a context in which running code is not a test and leaves no evidence."""

    @abstractmethod
    def forget_refusals(self) -> None: ...

    @abstractmethod
    def fault_in(self, line: Line) -> str:
        """Return what the author must change before the line can run, or an empty string."""

    def mode_for(self, lines: Sequence[Line]) -> tuple[RunMode, str]:
        """Return the run mode for these lines, and the reason if they can't run in-process."""
        return "isolated", ""

    def written_out(self, line: Line) -> str:
        """Return the call with its argument values, if those come from the lab's setup."""
        return ""

    def may_only_read(self, check: Check) -> bool:
        """Return whether the check's line seems only to read the program's variables."""
        return False

    def must_load_as_program(self) -> bool:
        """Return whether a test ran the reference as a whole program, so that it must be reloaded.

        Rules then also apply to the code that runs only in a whole program.
        """
        return False


class Session(ABC):
    """One test's use of a program, within one budget."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._began = monotonic()

    def judge(self, work: Callable[..., Outcome], *args: Any) -> Outcome:
        outcome = work(self, *args)
        self.program.count_time(outcome, self._began)
        return outcome

    @abstractmethod
    def seconds_used(self) -> float: ...

    # For `calls`

    @abstractmethod
    def perform(self, line: Line, compare: Sequence[str], retry: Retry | None = None) -> CallResult:
        """Run one line. `compare` lists what the test compares, or is empty if still unknown."""

    @abstractmethod
    def reset(self) -> None:
        """Discard any state left by earlier lines."""

    def next_input(self) -> None:
        """Reset the session before a test's next input, unless resetting is slow.

        If the reset is skipped, the next result has a `retry`, so that a failure is run again
        cleanly.
        """
        self.reset()

    @property
    def has_only_read(self) -> bool:
        """Whether the last line only read copies of variables."""
        return False

    def as_written(self, value: Any, role: Literal["result", "output"] | int) -> Any:
        """Return the value to display for a result, an output line or the argument at an index."""
        return value

    @abstractmethod
    def why_wrong(self, expected: Any, result: CallResult) -> Message:
        """Return the likeliest reason for a wrong result."""

    @abstractmethod
    def advice_on_argument(self, position: int) -> str:
        """Return advice on an argument that has the wrong value after the last call."""

    @abstractmethod
    def located(self, failure: Failure, result: CallResult, *, is_wrong_result: bool) -> Failure:
        """Add the location in the student's code to a failure of the last line that was run."""

    # For `sequences` and `growth`

    @abstractmethod
    def begin_sequence(self, outline: Line) -> None:
        """Let the lines from here to the next reset share variables.

        `outline` is sample code that uses every name that those lines do.
        """

    @abstractmethod
    def perform_steps(self, texts: Sequence[str], *, quietly: bool = False) -> Iterable[CallResult]:
        """Run lines in order, going on after an exception, but not after a crash or a limit.

        An error here may lack its explanation: run the line with `perform` to get that. If it isn't
        known at which line the code was stopped, the error is the only result. With `quietly`,
        output may be discarded.
        """

    @abstractmethod
    def perform_timed(self, line: Line, compare: Sequence[str]) -> tuple[CallResult, float]:
        """Like `perform`, but also return the CPU time of the code's own work, in seconds."""

    @abstractmethod
    def repeat(self, count: int) -> tuple[ProgramError | None, float]:
        """Run the line that was last timed `count` more times. Return any error, and the time."""

    @abstractmethod
    def cpu_used(self) -> float:
        """Return all the CPU time of the test's processes so far."""

    @abstractmethod
    def allow_only(self, seconds: float) -> None:
        """Make the test time out after about `seconds` more of CPU time, whatever its limit."""

    def steps_as_written(self, texts: Sequence[str]) -> list[str]:
        """Return the sequence's steps so far in the student's language, given their `texts`."""
        return list(texts)

    def structure(self, variable: str) -> list[Node]:
        """Return the variable's object and then those linked to it, or [] if they can't be read."""
        return []

    # For `runs`

    @abstractmethod
    def run(self, request: ProgramRequest) -> ProgramResult: ...

    @abstractmethod
    def restart(self) -> None:
        """Restart the test, with its full time limit and a new folder."""

    def why_silent(self) -> Message | None:
        """Return advice for a program that neither printed nor read anything."""
        return None

    # For a language with the feature "pictures"

    def pictures(self, check: Check) -> Pictures:
        """Return what the reference has just plotted or drawn. Raises BrokenCheck."""
        raise NotImplementedError

    def compare_pictures(self, expected: Pictures, tolerance: float) -> Outcome:
        raise NotImplementedError

    def illustrated(self, answer: Answer, check: Check) -> Answer:
        """Return the answer with the picture that the check's own function draws of the call."""
        raise NotImplementedError


def _judge_in(session: Session, work: Callable[..., Outcome], *args: Any) -> Outcome:
    return session.judge(work, *args)
