"""One pytest session that lasts as long as the judge. Test modules are imported afresh for each submission."""

from __future__ import annotations

import copy
import os
import random
import sys
from collections import Counter
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from _pytest.assertion import rewrite as assertion_rewrite
from _pytest.assertion import util as assertion_util
from _pytest.runner import runtestprotocol

from grader.sandbox.box import Sandbox
from grader.sandbox.console import NO_KEYBOARD

from .guards import no_processes
from .shortcut import PlainFile, as_plain_file, parameters_of

_UNUSED_PLUGINS = (
    "cacheprovider", "terminal", "terminalprogress", "faulthandler", "junitxml", "stepwise", "pastebin", "doctest",
    "logging", "warnings", "threadexception", "unraisableexception", "setuponly", "setupplan",
)  # fmt: skip
_GAP = "\0"


@dataclass
class Trial:
    """What one run of one test left for the judge to read."""

    error: BaseException | None = None
    skipped: bool = False
    credit: Any = None
    comparison: tuple[str, Any, Any] | None = None
    has_set_score: bool = False
    masked_as: str = ""
    """What to say in place of the failure's details."""


class Plugin:
    def __init__(self, student: Sandbox, reference: Sandbox) -> None:
        self._student, self._reference = student, reference
        self.trial = Trial()
        self.values: dict[str, Any] = {
            "student": next(iter(student.modules.values())),
            "reference": next(iter(reference.modules.values())),
            "credit": lambda share: setattr(self.trial, "credit", share),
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
        return self._student.make_folder("tmp_path")

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, Any]:
        before = self._student.requests + self._reference.requests
        try:
            return (yield)
        finally:
            if fixturedef.scope != "function" and self._student.requests + self._reference.requests > before:
                self.pinned.add(fixturedef.argname)
                fixturedef.addfinalizer(lambda: self.pinned.discard(fixturedef.argname))

    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        """Keeps the exception itself. Formatting a traceback would take longer than the test did."""
        error = call.excinfo.value if call.excinfo else None
        if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
            self.trial.skipped = True
        elif self.trial.error is None:
            self.trial.error = error
        return pytest.TestReport(item.nodeid, ("", 0, ""), {}, "failed" if error else "passed", None, call.when)

    def note_comparison(self, op: str, left: Any, right: Any) -> str:
        self.trial.comparison = (op, left, right)
        return _GAP


class Suite:
    def __init__(self, folder: Path, student: Sandbox, reference: Sandbox) -> None:
        self.folder, self._student = folder, student
        self.plugin = Plugin(student, reference)
        self._session: pytest.Session | None = None
        self._files: dict[str, pytest.Collector] = {}
        self._fixtures: dict[str, Any] = {}
        self._conftests: list[tuple[Any, Any]] = []
        self._import_hooks: list[Any] = []
        self._plain: dict[str, PlainFile | None] = {}
        self._direct: set[pytest.Item] = set()
        self._lookups = 0
        self._null = open(os.devnull, "w", encoding="utf-8", errors="replace")
        parts = [path.relative_to(folder).with_suffix("").parts for path in folder.rglob("*.py")]
        self._own_names = {".".join(p[start:]).removesuffix(".__init__") for p in parts for start in range(len(p))}

    @contextmanager
    def active(self) -> Iterator[None]:
        """Lends this process to the tests: their imports, their folder, and streams that lead nowhere."""
        with ExitStack() as stack:
            patch = stack.enter_context(pytest.MonkeyPatch.context())
            patch.setattr(sys, "stdin", NO_KEYBOARD)
            stack.enter_context(redirect_stdout(self._null))
            stack.enter_context(redirect_stderr(self._null))
            # The tests run in the student's folder, from which nothing may be imported here.
            path = [str(self.folder), *(entry for entry in sys.path if os.path.isabs(entry))]
            patch.setattr(sys, "path", path)
            patch.setattr(sys, "meta_path", [*self._import_hooks, *sys.meta_path])
            patch.setattr(sys, "dont_write_bytecode", False)
            patch.setattr(assertion_util, "_reprcompare", self.plugin.note_comparison)
            patch.setattr(
                assertion_rewrite, "_saferepr", lambda value: ""
            )  # It would call into the sandbox, for nothing.
            stack.callback(os.chdir, os.getcwd())
            stack.enter_context(no_processes())
            names = [*self._own_names, *self._student.modules]
            displaced = {name: sys.modules.pop(name) for name in names if name in sys.modules}
            sys.modules.update(self._student.modules)
            try:
                yield
            finally:
                for name in names:
                    sys.modules.pop(name, None)
                sys.modules.update(displaced)

    def collect(self, files: Collection[str]) -> dict[str, list[pytest.Item] | BaseException]:
        """Each file's tests, or why it can't be imported."""
        os.chdir(self.folder)
        random.seed(0)
        self._student.collecting, self._lookups = True, self._student.lookups
        found: dict[str, list[pytest.Item] | BaseException] = {}
        try:
            try:
                session = self._renew()
            except BaseException as error:
                return dict.fromkeys(files, _underlying(error))
            for file in files:
                try:
                    found[file] = plain.afresh() if (plain := self._plain.get(file)) else self._collect(session, file)
                except BaseException as error:
                    found[file] = _underlying(error)
                    self._student.breach = None
            return found
        finally:
            self._student.collecting = False

    def _collect(self, session: pytest.Session, file: str) -> list[pytest.Item]:
        items = list(_items_under(self._module_node(session, file)))
        session.config.hook.pytest_collection_modifyitems(session=session, config=session.config, items=items)
        if file not in self._plain and not self._conftests:
            self._plain[file] = plain = as_plain_file(items, looked_at_student=self._student.lookups > self._lookups)
            self._direct.update(plain.items if plain else ())
        return items

    def _renew(self) -> pytest.Session:
        """Forget all that earlier imports of the lab's Python files built up."""
        for name in self._own_names:
            sys.modules.pop(name, None)
        if self._session is None:
            return self._start()
        vars(self._session._fixturemanager).update(_copied(self._fixtures))
        for module, code in self._conftests:  # In place, since pytest holds their fixtures.
            sys.modules[module.__name__] = module
            exec(code, vars(module))
        return self._session

    def _start(self) -> pytest.Session:
        (self.folder / "pytest.ini").touch()
        disabled = [word for name in _UNUSED_PLUGINS for word in ("-p", f"no:{name}")]
        arguments = ["-s", "-c", str(self.folder / "pytest.ini"), "-o", "addopts=", "--rootdir", str(self.folder)]
        arguments += ["--basetemp", str(self.folder.parent / "pytest"), "--disable-plugin-autoload", *disabled]
        hooks_before = list(sys.meta_path)
        with pytest.MonkeyPatch.context() as patch:
            for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
                patch.delenv(variable, raising=False)
            config = pytest.Config.fromdictargs({}, [*arguments, str(self.folder)])
        self._import_hooks = [hook for hook in sys.meta_path if hook not in hooks_before]
        config.pluginmanager.register(self.plugin, "grader")
        config._do_configure()
        session = pytest.Session.from_config(config)
        config.hook.pytest_sessionstart(session=session)
        paths = [str(path) for path in sorted(self.folder.rglob("*.py")) if not path.name.startswith("__")]
        for node in session.perform_collect(paths, genitems=False):
            if isinstance(node, pytest.Module):
                self._files[node.path.relative_to(self.folder).as_posix()] = node
        conftests = sorted(config.pluginmanager._conftest_plugins, key=lambda module: len(module.__file__ or ""))
        self._conftests = [
            (m, compile(Path(m.__file__ or "").read_bytes(), m.__file__ or "", "exec")) for m in conftests
        ]
        self._fixtures = _copied(vars(session._fixturemanager))
        self._session = session
        return session

    def _module_node(self, session: pytest.Session, file: str) -> pytest.Collector:
        if file not in self._files:
            raise ImportError(f"pytest could not collect {file}. Check the conftest.py beside it.")
        old = self._files[file]
        return type(old).from_parent(old.parent or session, path=old.path)

    def run(self, item: pytest.Item, following: pytest.Item | None) -> Trial:
        os.chdir(self._student.folder)
        random.seed(0)
        if files := sys.modules.get("gradescope_utils.autograder_utils.files"):
            files.check_submitted_files.__defaults__ = (str(self._student.folder),)
        self.plugin.trial = trial = Trial()
        try:
            if item in self._direct:
                self._call(item)
            else:
                runtestprotocol(item, log=False, nextitem=None if following in self._direct else following)
        except (pytest.skip.Exception, pytest.xfail.Exception):
            trial.skipped = True
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                raise
            trial.error = error
        return trial

    def _call(self, item: Any) -> None:
        values = self.plugin.values | parameters_of(item)
        item.obj(**{name: values[name] for name in item.fixturenames})

    def shares_objects(self, item: pytest.Item) -> bool:
        return not self.plugin.pinned.isdisjoint(getattr(item, "fixturenames", ()))

    def tear_down(self) -> None:
        if self._session:
            try:
                self._session._setupstate.teardown_exact(None)
            except BaseException as error:  # The test that it belongs to has been judged already.
                if isinstance(error, KeyboardInterrupt):
                    raise

    def close(self) -> None:
        if self._session:
            self._session.config._ensure_unconfigure()
        self._null.close()


def slots(items: list[pytest.Item]) -> dict[str, pytest.Item]:
    """The items by function and position. A case's id may be made from the student's values, so it can't serve."""
    seen: Counter[str] = Counter()
    found = {}
    for item in items:
        function = item.nodeid.partition("[")[0]
        found[f"{function}#{seen[function]}"] = item
        seen[function] += 1
    return found


def _items_under(node: pytest.Item | pytest.Collector) -> Iterator[pytest.Item]:
    if isinstance(node, pytest.Item):
        yield node
    else:
        for child in node.collect():
            yield from _items_under(child)


def _underlying(error: BaseException) -> BaseException:
    if isinstance(error, KeyboardInterrupt):
        raise error
    wraps = type(error).__name__ in ("CollectError", "ConftestImportFailure")
    return error.__cause__ if wraps and error.__cause__ else error


def _copied(state: dict[str, Any]) -> dict[str, Any]:
    """The containers among an object's attributes, copied two levels down."""
    return {
        name: {key: copy.copy(inner) if isinstance(inner, list) else inner for key, inner in value.items()}
        if isinstance(value, dict)
        else set(value)
        for name, value in state.items()
        if isinstance(value, dict | set)
    }


def author_message(error: BaseException) -> str:
    """The message of an `assert`, without pytest's account of the expression."""
    text = str(error.args[0]) if error.args else ""
    return "" if text.startswith("assert ") else text.partition("\nassert ")[0].replace("\n  ", "\n").replace(_GAP, "")
