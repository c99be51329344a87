"""The process in which tests run beside the student's code."""

from __future__ import annotations

import builtins
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from types import ModuleType
from typing import Any, NoReturn

import msgspec

from grader.judge.beside.messages import Orders, Report, Setting, StudentsError, Wanted
from grader.judge.feedback.display import draw
from grader.judge.feedback.verdict import fail
from grader.model import from_json, storable, to_json
from grader.sandbox.guest.child import Child
from grader.sandbox.host.record import Call
from grader.sandbox.host.terms import Frame
from grader.sandbox.protocol.messages import ProgramMessage
from grader.sandbox.shared import chance

from .modules import StaffModules, StudentsModules
from .watcher import Watcher, holds_a_yes_man

_LONGEST_TEXT = 1000
_NEED_THE_BOUNDARY = ("Tally", "count_calls", "observe", "run_program")
_BAD_CALL = r"[\w.<>]+\(\) (takes|missing|got) .*argument|\w+\(\) takes no arguments"


class NeedsTheBoundary(BaseException):
    """The test uses something that only the judge has."""


class Examiner(Child):
    """For each group of tests, the judge asks it to `collect` them and then to `run_test` each.

    A subclass knows one kind of test, and supplies `collect` and `run`. It is made in the fork
    server, so whatever it sets up there is set up only once.
    """

    extra_frames = 0
    """What its way of running tests puts on the stack. Code gets as deep here as it does across."""

    def __init__(self, *, filtered: bool) -> None:
        self.folder = os.getcwd()
        self.students = StudentsModules(self.folder, self, self._quietly)
        super().__init__(filtered=filtered, importer=self.students)
        self.is_collecting = False
        self.needs_the_boundary = False
        self._staff = StaffModules()
        self._watcher: Watcher | None = None
        self._toolkit = self._make_toolkit()
        self._keyboard.gives_way = True
        for record in (Setting, Orders, Report):
            msgspec.json.Decoder(record)  # Reads its annotations, while their modules can be found.
        sys.meta_path.insert(1, self._staff)
        sys.setrecursionlimit(sys.getrecursionlimit() + self.extra_frames)

    def collect(self, tests: Sequence[Wanted]) -> None:
        """Import what they need. A problem with that is kept, for `run` to report."""
        raise NotImplementedError

    def run(self, position: int) -> Report:
        raise NotImplementedError

    # What the judge can ask

    def do_collect(
        self, text: str, stand_ins: dict[str, Any], announce: Callable[[str, str], None] | None
    ) -> None:
        orders: Orders = from_json(text, Orders)
        self.students.begin(stand_ins=stand_ins, as_written=orders.imports_as_written)
        self.needs_the_boundary = False
        self._watcher = None if orders.watch == "nothing" else Watcher(self.students, announce)
        with self.collecting():
            self.collect(orders.tests)

    def do_run_test(self, position: int) -> str:
        chance.reseed()
        self._screen.has_printed = False
        self._attempts.forbidden = ""
        report = self.run(position)
        if self.needs_the_boundary:  # Even if the test caught the exception.
            report.state = "needs the boundary"
            self.needs_the_boundary = False
        report.imported_while_running = self.students.imported_while_running
        if self._watcher and report.state == "passed":
            report.has_yes_man = holds_a_yes_man(self._values_given())
        return to_json(storable(report)).decode()

    # The process

    def _load(self, program: ProgramMessage) -> None:
        super()._load(program)
        if "for_the_guest" in program:
            self.students.setting = from_json(program["for_the_guest"], Setting)
            self._staff.load(self.students.setting)
            sys.path.insert(0, self.folder)
            sys.path_importer_cache.pop(self.folder, None)

    def _start_afresh(self) -> None:
        super()._start_afresh()
        self._staff.forget_modules()

    @contextmanager
    def collecting(self) -> Iterator[None]:
        self.is_collecting = True
        try:
            if self.students.setting.clashes:
                self.students.make_way_for_staff()
            if "grader" in self.students.setting.clashes or "grader" not in self.students.codes:
                sys.modules["grader"] = self._toolkit
            yield
        finally:
            self.is_collecting = False

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        with ExitStack() as stack:
            if sys.stdout is not sys.__stdout__:  # The test is listening.
                stack.enter_context(redirect_stdout(sys.__stdout__))
                stack.enter_context(redirect_stderr(sys.__stderr__))
            if not self._is_importing:
                stack.enter_context(self._importing())
            yield

    def fail_for_lack_of(self, name: str) -> NoReturn:
        self.halt("missing", name)

    def leave_to_the_judge(self, *_: object, **__: object) -> NoReturn:
        self.needs_the_boundary = True
        raise NeedsTheBoundary

    def _make_toolkit(self) -> ModuleType:
        toolkit = ModuleType("grader")
        vars(toolkit).update(dict.fromkeys(_NEED_THE_BOUNDARY, self.leave_to_the_judge))
        vars(toolkit).update(draw=draw, fail=fail)
        return toolkit

    # For reports

    @contextmanager
    def watching(self) -> Iterator[None]:
        if self._watcher is None:
            yield
            return
        self._watcher.calls.clear()
        self._watcher.start()
        try:
            yield
        finally:
            self._watcher.stop()

    @property
    def calls(self) -> Sequence[Call]:
        return self._watcher.calls if self._watcher else ()

    @property
    def has_printed(self) -> bool:
        return self._screen.has_printed

    def _values_given(self) -> list[Any]:
        values = [call.result for call in self.calls]
        for name in self.students.setting.graded:
            defined = getattr(sys.modules.get(name), "__dict__", {})
            values += [defined.get(name) for name in self.students.setting.expected]
        return values

    def refusal_behind(self, error: BaseException) -> str:
        """The kind of thing that confinement refused, if that may be why the test failed."""
        if not self._is_filtered:
            return ""
        return self._attempts.forbidden or ("files" if isinstance(error, PermissionError) else "")

    def as_students_error(self, error: BaseException) -> StudentsError | None:
        """None if it is the test that raised it. Halts if the memory has run out."""
        where = self.locate(error)
        if not (where["frames"] or self._is_at_the_door(error)):
            return None
        base = next(
            kind
            for kind in type(error).__mro__
            if getattr(builtins, kind.__name__, None) is kind and "Group" not in kind.__name__
        )
        return StudentsError(
            name=type(error).__name__,
            base=base.__name__,
            text=_text_of(error),
            frames=tuple(Frame(*place) for place in where["frames"]),
            was_thrown=where["thrown"],
            forbidden=where.get("forbidden", ""),
            is_objection=self._is_objection(error),
        )

    def _is_objection(self, error: BaseException) -> bool:
        *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
        module = innermost.f_globals.get("__name__")
        if isinstance(error, AssertionError):
            return module in (
                "unittest.mock",
                "unittest.case",
                *self.students.setting.staff_modules,
            )
        return module == "_pytest.outcomes" and type(error).__name__ == "Failed"

    def _is_at_the_door(self, error: BaseException) -> bool:
        """A call with the wrong arguments or to an absent method reaches none of their lines."""
        if type(error) is TypeError and re.match(_BAD_CALL, str(error)):
            name = re.split(r"[.(]", str(error))[0]
            graded = (sys.modules.get(module) for module in self.students.setting.graded)
            return name == "<lambda>" or any(hasattr(module, name) for module in graded)
        if type(error) is AttributeError and not isinstance(error.obj, ModuleType):
            kind = error.obj if isinstance(error.obj, type) else type(error.obj)
            return kind.__module__ in self.students.codes
        return False


def _text_of(error: BaseException) -> str:
    try:
        return str(error)[:_LONGEST_TEXT]
    except Exception:
        return ""
