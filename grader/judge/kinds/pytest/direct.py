"""A test file of plain functions needs collecting only once, and none of pytest's setup and teardown.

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

_FIXTURES = frozenset({"student", "reference", "credit"})


class PlainFile:
    def __init__(self, items: list[Any]) -> None:
        self.items, self._spec = items, items[0].module.__spec__
        self._parameters = copy.deepcopy([parameters_of(item) for item in items])

    def afresh(self) -> list[pytest.Item]:
        if (
            module := sys.modules.get(self._spec.name)
        ) is None:  # Another test file may have imported it.
            module = sys.modules[self._spec.name] = module_from_spec(self._spec)
            self._spec.loader.exec_module(module)
        for item, parameters in zip(self.items, copy.deepcopy(self._parameters), strict=True):
            item.obj = getattr(module, item.originalname)
            parameters_of(item).update(parameters)
        return self.items


def parameters_of(item: Any) -> dict[str, Any]:
    return item.callspec.params if hasattr(item, "callspec") else {}


def as_plain_file(items: list[pytest.Item], *, looked_at_student: bool) -> PlainFile | None:
    """None unless the list of tests can't depend on the submission, and none of them needs pytest to run it."""
    if not items or not all(map(_is_plain, items)):
        return None
    if looked_at_student:
        for statement in ast.parse(items[0].path.read_bytes()).body:
            is_bare = isinstance(statement, ast.FunctionDef) and not statement.decorator_list
            imports = (
                isinstance(statement, ast.Import | ast.ImportFrom)
                and statement.names[0].name != "*"
            )
            if not (
                is_bare or imports or isinstance(getattr(statement, "value", None), ast.Constant)
            ):
                return None
    return PlainFile(items)


def _is_plain(item: Any) -> bool:
    if (
        type(item) is not pytest.Function
        or type(item.parent) is not pytest.Module
        or not inspect.isfunction(item.obj)
    ):
        return False
    own, code = parameters_of(item), item.obj.__code__
    arguments = set(code.co_varnames[: code.co_argcount])
    if not set(
        item.fixturenames
    ) == arguments <= _FIXTURES | own.keys() or inspect.iscoroutinefunction(item.obj):
        return False
    if any(
        mark.name != "parametrize" or mark.kwargs.get("indirect") for mark in item.iter_markers()
    ):
        return False
    homes = {compat.fixture_function(item, name).__module__.partition(".")[0] for name in arguments}
    if not homes <= {"grader", "_pytest"}:
        return False
    try:
        freeze(own)
    except (NotPlain, RecursionError):
        return False
    return True
