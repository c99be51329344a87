"""The pytest plugin that gives tests their fixtures, and keeps what each one left to be judged."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from grader.sandbox.host.record import Call
from grader.sandbox.host.sandbox import Sandbox

GAP = "\0"
"""Stands in an assertion's message where pytest's account of the comparison would."""


@dataclass
class PytestResult:
    """What one run of one test left for the judge to read."""

    error: BaseException | None = None
    skipped: bool = False
    credit: Any = None
    comparison: tuple[str, Any, Any] | None = None
    calls: tuple[Call, ...] | None = None
    """Those made before the first failure, if the test went on after it."""
    has_set_score: bool = False
    masked_as: str = ""
    """What to say in place of the failure's details."""


class Plugin:
    def __init__(self, student: Sandbox, reference: Sandbox) -> None:
        self._student = student
        self._reference = reference
        self.result = PytestResult()
        self.values: dict[str, Any] = {
            "student": next(iter(student.modules.values())),
            "reference": next(iter(reference.modules.values())),
            "credit": lambda share: setattr(self.result, "credit", share),
        }
        self.pinned: set[str] = set()
        """Live fixtures of wide scope that hold the sandbox's objects."""

    @pytest.fixture(scope="session")
    def student(self) -> Any:
        return self.values["student"]

    @pytest.fixture(scope="session")
    def reference(self) -> Any:
        return self.values["reference"]

    @pytest.fixture
    def credit(self) -> Any:
        return self.values["credit"]

    @pytest.fixture
    def tmp_path(self) -> Path:
        """Inside the one folder that the student's code can use too."""
        return self._student.channel.folder.make_subfolder("tmp_path")

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, Any]:
        before = self._requests()
        try:
            return (yield)
        finally:
            if fixturedef.scope != "function" and self._requests() > before:
                self.pinned.add(fixturedef.argname)
                fixturedef.addfinalizer(lambda: self.pinned.discard(fixturedef.argname))

    def _requests(self) -> int:
        return self._student.requests + self._reference.requests

    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        """Keeps the exception itself.

        Formatting a traceback would take longer than the test did.
        """
        error = call.excinfo.value if call.excinfo else None
        if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
            self.result.skipped = True
        elif error is not None and self.result.error is None:
            self.result.error = error
            self.result.calls = tuple(self._student.record.calls)
        return pytest.TestReport(
            item.nodeid, ("", 0, ""), {}, "failed" if error else "passed", None, call.when
        )

    def note_comparison(self, op: str, left: Any, right: Any) -> str:
        if self.result.error is None:
            self.result.comparison = (op, left, right)
        return GAP
