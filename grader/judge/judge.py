"""The judge: two sandboxes and one pytest session, reused for submission after submission."""

from __future__ import annotations

import dataclasses
import math
import signal
import threading
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from grader.model import Exam, Failure, Outcome, Run, storable
from grader.sandbox.box import Sandbox
from grader.sandbox.handles import CannotCross
from grader.sandbox.launch import Launcher, SandboxError
from grader.sandbox.link import Breach, Budget, Link
from grader.sandbox.scratch import lay, make_scratch, remove
from grader.sandbox.tape import TapedLink
from grader.sandbox.wire import WireError

from .calls import Attempt, run_calls
from .explain import explain, failed
from .key import CHECKS_FILE, Entry, Key, solution_files
from .loading import Loaded, leave_out_demos, load, syntax_notes
from .rules import Inspection, Rule
from .scopes import Definition
from .source import Source

if TYPE_CHECKING:
    from .suite import Suite

REFERENCE_MULTIPLE = 10
_STAND_IN_MULTIPLE = 3  # Each call to a stand-in crosses the boundary, at some cost to the caller.


class Stuck(BaseException):
    """A test's own code is looping."""


class Judge:
    def __init__(self, exam: Exam, key: Key, secrets: Iterable[str] = ()) -> None:
        """`secrets` are folders that no student may read, even if they lie among Python's own."""
        self.exam, self.key = exam, key
        self.checks = {check.id: check for check in exam.checks}
        self.uses_programs = any(
            b"run_program" in text for name, text in exam.staff_files.items() if name.endswith(".py")
        )
        try:
            self._scratch = make_scratch()
            self.lab_folder = self._scratch / "lab"
            self.lab_folder.mkdir(mode=0o700)
            lay(self.lab_folder, {name: data for name, data in exam.staff_files.items() if _is_for_tests(name)})
            provided = [str(self.lab_folder / name) for name in exam.provided]
            self._launchers = [
                Launcher(self._scratch, name, secrets=secrets, readable=provided, memory_mb=exam.limits.memory_mb)
                for name in ("student", "reference")
            ]
        except OSError as error:
            raise SandboxError(f"a scratch folder could not be made: {error}") from error
        self._launchers[0].warm_up()
        modules = [name.removesuffix(".py") for name in exam.files if name.endswith(".py")]
        self.student = Sandbox(Link(self._launchers[0]), modules)
        self.tape = TapedLink(self._launchers[1], key.tape, self._load_reference if exam.reference else None)
        self.reference = Sandbox(self.tape, modules)
        if any(check.kind == "pytest" for check in exam.checks):
            import_module("grader.judge.assertions")  # With pytest, while the sandbox's server starts.

    def __enter__(self) -> Judge:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if "suite" in vars(self):
            self.suite.close()
        for sandbox in (self.student, self.reference):
            sandbox.link.stop()
        for launcher in self._launchers:
            launcher.close()
        remove(self._scratch)

    @cached_property
    def suite(self) -> Suite:
        from .suite import Suite

        return Suite(self.lab_folder, self.student, self.reference)

    @cached_property
    def rules(self) -> dict[str, Rule]:
        return {check.id: Rule(check) for check in self.exam.checks if check.kind == "rule"}

    def budget(self, reference_seconds: float = 0, *, extra: float = 0, multiple: float = 1) -> Budget:
        limits = self.exam.limits
        cpu = max(limits.cpu_seconds, math.floor(REFERENCE_MULTIPLE * reference_seconds))
        wall = max(limits.wall_seconds, cpu if cpu > limits.cpu_seconds else 0) if limits.wall_seconds else cpu + 3
        extra = 2 * extra if extra > 0.05 else 0
        return Budget(cpu * multiple + extra, wall * multiple + extra, limits.memory_mb, limits.output_kb)

    def generous_budget(self) -> Budget:
        """The reference's."""
        return self.budget(multiple=max(REFERENCE_MULTIPLE, 30 / self.exam.limits.cpu_seconds))

    def admit(self, source: Source, graded: Collection[str], budget: Budget) -> tuple[Inspection, Loaded]:
        """Load the source into the student's sandbox, mended as far as the lab allows."""
        strict, imported = self.exam.strict, bool(graded)
        source.is_program = self.uses_programs
        notes = syntax_notes(source, salvaged=imported and not strict)
        if imported and not strict:
            notes += leave_out_demos(source, graded)
        inspection = Inspection(
            self.rules.values(), source, lambda file: self.exam.staff_files.get(f"starter/{file}", b"")
        )
        build = partial(source.program, whole=self.uses_programs)
        self.student.link.ran = set()
        self.student.expected_names = graded
        if imported:
            if source.imports_libraries:  # NumPy or matplotlib alone can take longer to import than a test may run.
                budget = dataclasses.replace(
                    budget, cpu_seconds=budget.cpu_seconds + 15, wall_seconds=budget.wall_seconds + 15
                )
            loaded = load(source, self.student, build, budget, strict=strict)
        else:
            self.student.load(build())
            loaded = Loaded()
        loaded.notes[:0] = notes
        return inspection, loaded

    def _load_reference(self, link: Link) -> None:
        source = Source(self.exam, solution_files(self.exam), after=self.exam.reference.get(CHECKS_FILE, b""))
        leave_out_demos(source, defined_in(source))
        build = partial(source.program, whole=self.uses_programs)
        load(source, Sandbox(link, source.graded_modules), build, self.generous_budget(), strict=False)

    def grade(self, files: Mapping[str, bytes], tests: Collection[str] | None = None, *, hasty: bool = False) -> Run:
        """Judge one submission on the tests with these ids, or on all. If `hasty`, stop at the first failure.

        Raises SandboxError or LabError if the fault is not the student's.
        """
        try:
            source = Source(self.exam, files)
            inspection, loaded = self.admit(source, self.key.names, self.budget())
        except RecursionError:
            return Run(error="The code is nested too deeply for the grader to read.")
        entries = [entry for entry in self.key.entries if tests is None or entry.test.id in tests]
        outcomes: dict[str, Outcome] = {}
        try:
            with closing(self._outcomes(entries, source, inspection, loaded, hasty)) as results:
                for entry, outcome in results:
                    outcomes[entry.test.id] = outcome
                    if hasty and outcome.word != "passed":
                        break
        except Stuck:
            return Run(error="A test's own code loops without end on what this submission returns.")
        finally:
            self.student.link.stop()
        if (
            self.student.link.may_write
            and any(o.failure for o in outcomes.values())
            and self.student.link.disk_is_full()
        ):
            raise SandboxError("the disk is full")
        return storable(Run(outcomes, tuple(loaded.notes), not source.slips, tuple(self.student.link.protections)))

    def _outcomes(
        self, entries: list[Entry], source: Source, inspection: Inspection, loaded: Loaded, hasty: bool
    ) -> Generator[tuple[Entry, Outcome], None, None]:
        # Public tests go first, so that no process that has seen a hidden input runs one.
        for hidden in (False, True):
            group = [entry for entry in entries if entry.test.hidden == hidden]
            if loaded.fatal:
                yield from ((entry, loaded.fatal) for entry in group)
                continue
            pending = {entry.test.id: entry for entry in group if not entry.test.rule}
            while pending:
                retries: dict[tuple[str, ...], dict[str, tuple[Entry, Outcome]]] = {}
                with closing(self._run(list(pending.values()), source, loaded, ())) as results:
                    for entry, outcome in results:
                        del pending[entry.test.id]
                        helpers = self.checks[entry.test.check].stand_ins
                        if not helpers or outcome.word == "passed" or not self.exam.reference:
                            yield entry, outcome
                            continue
                        retries.setdefault(helpers, {})[entry.test.id] = entry, outcome
                        if hasty:
                            break
                for helpers, first in retries.items():
                    for entry, second in self._run([entry for entry, _ in first.values()], source, loaded, helpers):
                        before = first[entry.test.id][1]
                        yield entry, replace(second, stood_in=helpers) if second.credit > before.credit else before
        # Last, so that code which only a hidden test reaches counts too.
        for entry in entries if not loaded.fatal else ():
            if entry.test.rule:
                yield entry, inspection.judge(self.rules[entry.test.check], self.student.link.ran)

    def _run(
        self, entries: list[Entry], source: Source, loaded: Loaded, helpers: tuple[str, ...]
    ) -> Generator[tuple[Entry, Outcome], None, None]:
        attempt = Attempt(self.student, source, self.exam.setup, self.key, {n: self._stand_in(n) for n in helpers})

        def begin(entry: Entry | None, *, fresh: bool = True, echo: bool = False) -> None:
            multiple = _STAND_IN_MULTIPLE if helpers else 1
            budget = self.budget(entry.seconds if entry else 0, extra=loaded.seconds, multiple=multiple)
            self.begin(budget, fresh=fresh, echo=echo)
            attempt.install_stand_ins()

        by_slot: dict[str, list[Entry]] = {}
        with watchdog():
            for entry in entries:
                check = self.checks[entry.test.check]
                if check.kind == "pytest":
                    by_slot.setdefault(entry.node, []).append(entry)
                    continue
                try:
                    if check.kind == "doctest":
                        from .doctests import run_doctest

                        begin(entry, echo=True)
                        outcome = run_doctest(entry.node, attempt)
                    else:
                        begin(entry)
                        outcome = run_calls(entry, check, attempt)
                except BaseException as error:  # Comparing with an object of the student's runs their code too.
                    if self.student.raised(error) or isinstance(error, Breach):
                        outcome = explain(error, source, self.student)
                    elif isinstance(error, CannotCross | WireError | RecursionError):
                        outcome = failed("failed", Failure("The test can't use what your code gave it."))
                    else:
                        raise
                yield entry, outcome
            if by_slot:
                yield from self._run_pytest(by_slot, source, begin)

    def _run_pytest(
        self, by_slot: dict[str, list[Entry]], source: Source, begin: Callable[..., None]
    ) -> Iterator[tuple[Entry, Outcome]]:
        from .assertions import judge_trial
        from .pytests import run_slots

        def begin_slot(slot: str | None, fresh: bool) -> None:
            try:
                begin(by_slot[slot][0] if slot else None, fresh=fresh, echo=True)
            except Breach:
                return  # It stays on record, and fails the test.

        with self.suite.active(), closing(run_slots(self.suite, self.student, by_slot, begin_slot)) as trials:
            for slot, trial in trials:
                if isinstance(trial.error, SandboxError | Stuck):
                    raise trial.error
                outcome = judge_trial(trial, self.student, source, self.lab_folder)
                yield from ((entry, outcome) for entry in by_slot[slot])

    def begin(self, budget: Budget, *, fresh: bool = True, echo: bool = False) -> None:
        """With `echo`, for a pytest test, which may look at the streams and the folder."""
        self.student.begin(budget, fresh=fresh, echo=echo)
        self.reference.begin(budget, fresh=fresh)
        if echo:
            self.student.link.prepare_folder()
        if hasattr(signal, "setitimer") and signal.getsignal(signal.SIGVTALRM) is _give_up:
            signal.setitimer(signal.ITIMER_VIRTUAL, 20 + 5 * budget.cpu_seconds)

    def _stand_in(self, name: str) -> Callable[..., Any]:
        found: list[Any] = []

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            if not found or not self.reference.holds_objects():
                found[:] = [self.reference.lookup(next(iter(self.reference.modules)), name)]
            try:
                return found[0](*args, **kwargs)
            except Exception as error:  # Its text could quote the reference.
                kind = type(error) if type(error).__module__ == "builtins" else Exception
                raise kind(f"raised by the staff's {name}") from None

        return stand_in


def defined_in(source: Source) -> list[str]:
    return [node.name for unit in source.own for node in unit.tree.body if isinstance(node, Definition)]


def _is_for_tests(name: str) -> bool:
    return name != "__init__.py" and not name.startswith("starter/")


def _give_up(*_: object) -> None:
    raise Stuck


@contextmanager
def watchdog() -> Iterator[None]:
    """Lets `Judge.begin` bound the time spent in this process, where there are signals to do it with."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, _give_up)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
