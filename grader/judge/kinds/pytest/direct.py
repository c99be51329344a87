"""A test file of plain functions is collected only once, and needs no setup or teardown by pytest.

It is still imported afresh for each submission, with fresh copies of its parameters.
"""

from __future__ import annotations

import ast
import copy
import inspect
import sys
from importlib.util import module_from_spec
from typing import Any

import pytest

from grader.judge.frozen import NotPlain, freeze

from . import compat
from .collecting import parameters_of

_FIXTURES = frozenset({"student", "reference", "credit"})


class PlainFile:
    """The tests of one file, as pytest first collected them.

    It is made before any of them has run, and so keeps their parameters unspoilt. For each later
    submission, `afresh` points the same items at a new import of the file.
    """

    def __init__(self, items: list[Any]) -> None:
        self.items = items
        self._spec = items[0].module.__spec__
        self._parameters = copy.deepcopy([parameters_of(item) for item in items])

    def afresh(self) -> list[pytest.Item]:
        module = sys.modules.get(self._spec.name)  # Another test file may have imported it.
        if module is None:
            module = module_from_spec(self._spec)
            sys.modules[self._spec.name] = module
            self._spec.loader.exec_module(module)
        for item, parameters in zip(self.items, copy.deepcopy(self._parameters), strict=True):
            item.obj = getattr(module, item.originalname)
            parameters_of(item).update(parameters)
        return self.items


def as_plain_file(items: list[pytest.Item], *, looked_at_student: bool) -> PlainFile | None:
    """None if the list of tests might depend on the submission, or one of them needs pytest."""
    if not items or not all(map(_is_plain, items)):
        return None
    if looked_at_student:
        statements = ast.parse(items[0].path.read_bytes()).body
        if not all(map(_is_same_for_everyone, statements)):
            return None
    return PlainFile(items)


def _is_same_for_everyone(statement: ast.stmt) -> bool:
    """Whether nothing in a submission could change which tests the statement makes."""
    if isinstance(statement, ast.FunctionDef):
        return not statement.decorator_list
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return statement.names[0].name != "*"
    return isinstance(getattr(statement, "value", None), ast.Constant)


def _is_plain(item: pytest.Item) -> bool:
    if type(item) is not pytest.Function or type(item.parent) is not pytest.Module:
        return False
    if not inspect.isfunction(item.obj) or inspect.iscoroutinefunction(item.obj):
        return False
    return _is_only_parametrized(item) and _needs_no_setup(item) and _has_plain_parameters(item)


def _is_only_parametrized(item: pytest.Function) -> bool:
    return all(
        mark.name == "parametrize" and not mark.kwargs.get("indirect")
        for mark in item.iter_markers()
    )


def _needs_no_setup(item: pytest.Function) -> bool:
    """Whether its only fixtures are its arguments, and each is ours or a parameter."""
    code = item.obj.__code__
    arguments = set(code.co_varnames[: code.co_argcount])
    if set(item.fixturenames) != arguments:
        return False
    if not arguments <= _FIXTURES | parameters_of(item).keys():
        return False
    # The lab may have a fixture of its own under one of our names.
    fixtures = [compat.fixture_function(item, name) for name in arguments]
    packages = {fixture.__module__.partition(".")[0] for fixture in fixtures}
    return packages <= {"grader", "_pytest"}


def _has_plain_parameters(item: pytest.Function) -> bool:
    try:
        freeze(parameters_of(item))
    except (NotPlain, RecursionError):
        return False
    return True
