"""Evaluates a line of `calls` here, with the module's names as handles."""

from __future__ import annotations

import ast
import random
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pkgutil import resolve_name
from typing import Any

from msgspec import Struct, field

from grader.analysis.scopes import Names
from grader.judge.answer_key import AnswerKey
from grader.judge.feedback.display import show_call
from grader.judge.lab_setup import run_setup, setup_names
from grader.model.lab import WHOLE_FILE
from grader.sandbox.host.record import frames_of
from grader.sandbox.host.sandbox import Sandbox, is_lent_table

_DRAW_WHERE_THE_CODE_IS = ("turtle", "matplotlib")


class Expression:
    """A line of `calls`, taken apart so that the last call's arguments can be looked at
    afterwards.
    """

    def __init__(self, text: str) -> None:
        tree = ast.parse(text)
        names = Names(tree)
        used = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        self.free = sorted({name.id for name in used if not names.home(name)})
        last = tree.body.pop().value  # type: ignore[attr-defined]
        self.is_call = isinstance(last, ast.Call)
        self.variable = last.id if isinstance(last, ast.Name) else ""
        self.draws_nothing = bool(self.variable) or text == WHOLE_FILE
        self.function = ast.unparse(last.func if self.is_call else last)
        self.before = [compile(ast.Module([step], []), "<calls>", "exec") for step in tree.body]
        if self.is_call:
            gather = ast.parse("lambda *args, **kwargs: (args, kwargs)", mode="eval").body
            last = ast.Tuple([last.func, ast.Call(gather, last.args, last.keywords)], ast.Load())
        self.code = compile(ast.fix_missing_locations(ast.Expression(last)), "<calls>", "eval")


expression = lru_cache(maxsize=20_000)(Expression)


class Observed(Struct):
    result: Any = None
    error: BaseException | None = None
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    steps: int = 0
    shown: str = ""
    """The call with its arguments written out, if its text names things that a student can't see.
    """

    @property
    def arguments(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]


def bind(
    names: Iterable[str], sandbox: Sandbox, key: AnswerKey, *, only_reads: bool = False
) -> dict[str, Any]:
    """Values for those of the names that the reference defines or imports."""
    module = next(iter(sandbox.modules))
    values = {}
    for name in names:
        if key.imports.get(name, "").partition(".")[0] in _DRAW_WHERE_THE_CODE_IS:
            values[name] = sandbox.request("library", key.imports[name])
        elif name in key.imports:
            values[name] = resolve_name(key.imports[name])
        elif name in key.names and only_reads:
            values[name] = sandbox.read_variable(name)
        elif name in key.names:
            values[name] = sandbox.lookup(module, name)
    return values


def perform(
    text: str, sandbox: Sandbox, setup: str, key: AnswerKey, *, only_reads: bool = False
) -> Observed:
    """Errors from the sandbox are part of the observation.

    So are errors in using what came from it.
    """
    line, seen = expression(text), Observed()
    shared = setup_names(setup)
    uses_setup = not shared.isdisjoint(line.free)
    uses_libraries = not key.imports.keys().isdisjoint(line.free)
    namespace = run_setup(setup if uses_setup else "") if uses_setup or uses_libraries else {}
    try:
        for module in sandbox.modules if text == WHOLE_FILE else ():
            sandbox.read_variable_of(module, "__name__")
        wanted = [name for name in line.free if name not in shared]
        namespace |= bind(wanted, sandbox, key, only_reads=only_reads)
        if "random" in namespace:  # Whatever the setup drew.
            random.seed(0)
        for step in line.before:
            exec(step, namespace)
            seen.steps += 1
        seen.result = eval(line.code, namespace)
        seen.steps += 1
        if line.is_call:
            function, (seen.args, seen.kwargs) = seen.result
            if uses_setup and not line.before and line.function in key.names:
                seen.shown = show_call(line.function, seen.args, seen.kwargs)
            with sandbox.reading_out():
                seen.result = function(*seen.args, **seen.kwargs)
        if isinstance(seen.result, Iterator):
            seen.result = list(seen.result)
        if is_lent_table(seen.result):
            seen.result = sandbox.request("plain", seen.result)
    except BaseException as error:
        if frames_of(error) is None and not isinstance(error, Exception):
            raise
        seen.error = error
    seen.error = sandbox.record.halted or seen.error
    return seen
