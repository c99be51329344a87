"""`calls` and `generate`: the line is evaluated here as Python, and its calls are made there."""

from __future__ import annotations

import sys
from functools import partial
from importlib import import_module
from typing import Any

from msgspec import Struct

from grader.judge.answer_key import Answer
from grader.judge.frozen import freeze
from grader.judge.kinds.calls.evaluation import expression
from grader.judge.lab_setup import run_setup

from .caller import Call, Caller, Stopped


class Seen(Struct):
    calls: list[Call]
    output: str
    result: Any = None
    stopped: Stopped | None = None
    is_plain: bool = False
    """The line is one call, so its result has that function's type."""

    @property
    def arguments(self) -> list[Any]:
        return self.calls[-1].after if self.calls else []


def perform(text: str, caller: Caller, setup: str, functions: list[str]) -> Seen:
    """Raises whatever the line itself does."""
    line = expression(text)
    namespace = run_setup(setup)
    for name in line.free:
        if name in functions:
            namespace.setdefault(name, partial(caller.call, name))
        elif name in sys.stdlib_module_names:
            namespace.setdefault(name, import_module(name))
    caller.forget()
    result, stopped = None, None
    try:
        for step in line.before:
            exec(step, namespace)
        result = eval(line.code, namespace)
        if line.is_call:
            function, (args, kwargs) = result
            result = function(*args, **kwargs)
    except Stopped as error:
        result, stopped = None, error
    is_plain = line.is_call and line.function in functions and len(caller.calls) == 1
    return Seen(caller.calls, caller.output, result, stopped, is_plain)


def answer_from(seen: Seen, text: str) -> Answer:
    if seen.stopped and seen.stopped.crash:
        return Answer(text, raised=seen.stopped.crash.raised[0], raised_at=len(seen.calls))
    return Answer(text, freeze(seen.result), output=seen.output, arguments=freeze(seen.arguments))
