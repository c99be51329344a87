"""Tests that are just a call. The expression is evaluated here, with the module's names as handles."""

from __future__ import annotations

import ast
import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pkgutil import resolve_name
from types import CodeType
from typing import Any

from msgspec.structs import replace

from grader.model import Check, Failure, Outcome
from grader.sandbox.box import Sandbox, frames_of, was_thrown
from grader.sandbox.link import Breach
from grader.sandbox.wire import Decoder, Encoder
from grader.text import plural, shorten

from .compare import first_differing_line, likely_cause, same, visible_lines
from .explain import at_definition, at_return, explain, failed
from .key import Answer, Entry, Key
from .scopes import Names
from .show import WIDTH, Verbatim, draw, excerpt, is_grid, show, show_call, side_by_side
from .source import Source

_OPAQUE = "<an object>"


class NotPlain(Exception):
    pass


def freeze(value: Any, *, lenient: bool = False) -> str:
    """Raises NotPlain for what isn't plain data, or with `lenient` puts a placeholder."""

    def foreign(item: Any, _: Encoder) -> Any:
        if lenient:
            return _OPAQUE
        raise NotPlain(type(item).__name__)

    return json.dumps(Encoder(foreign, lambda _: False).encode(value))


@lru_cache(maxsize=4096)
def thaw(text: str) -> Any:
    """The result is shared, and must not be changed."""
    return Decoder(lambda *_: None).decode(json.loads(text))


class Expression:
    """A line of `calls`, taken apart so that the last call's arguments can be looked at afterwards."""

    def __init__(self, text: str) -> None:
        tree = ast.parse(text)
        names = Names(tree)
        self.free = sorted({n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and not names.home(n)})
        last = tree.body.pop().value  # type: ignore[attr-defined]
        self.is_call = isinstance(last, ast.Call)
        self.function = ast.unparse(last.func if self.is_call else last)
        self.before = [compile(ast.Module([statement], []), "<calls>", "exec") for statement in tree.body]
        if self.is_call:
            gather = ast.parse("lambda *args, **kwargs: (args, kwargs)", mode="eval").body
            last = ast.Tuple([last.func, ast.Call(gather, last.args, last.keywords)], ast.Load())
        self.code = compile(ast.fix_missing_locations(ast.Expression(last)), "<calls>", "eval")


expression = lru_cache(maxsize=20_000)(Expression)


@cache
def _compiled_setup(setup: str) -> tuple[CodeType, frozenset[str]]:
    return compile(setup, "<setup>", "exec"), frozenset(run_setup(setup))


def run_setup(setup: str | CodeType) -> dict[str, Any]:
    random.seed(0)
    exec(setup, namespace := {"__name__": "setup"})
    return namespace


def setup_names(setup: str) -> frozenset[str]:
    return _compiled_setup(setup)[1]


@dataclass
class Observed:
    result: Any = None
    error: BaseException | None = None
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] | None = None
    steps: int = 0
    shown: str = ""
    """The call with its arguments written out, if its text names things that a student can't see."""

    @property
    def arguments(self) -> list[Any]:
        return [*self.args, *(self.kwargs or {}).values()]


def bind(names: Iterable[str], sandbox: Sandbox, key: Key) -> dict[str, Any]:
    """Values for those of the names that the reference defines or imports."""
    module = next(iter(sandbox.modules))
    return {
        name: resolve_name(key.imports[name]) if name in key.imports else sandbox.lookup(module, name)
        for name in names
        if name in key.imports or name in key.names
    }


def perform(text: str, sandbox: Sandbox, setup: str, key: Key) -> Observed:
    """Errors from the sandbox are part of the observation. So are errors in using what came from it."""
    line, seen = expression(text), Observed()
    code, shared = _compiled_setup(setup)
    uses_setup = not shared.isdisjoint(line.free)
    namespace = run_setup(code) if uses_setup else {}
    try:
        namespace |= bind([name for name in line.free if name not in shared], sandbox, key)
        if "random" in namespace:
            random.seed(0)
        for step in line.before:
            exec(step, namespace)
            seen.steps += 1
        seen.result = eval(line.code, namespace)
        seen.steps += 1
        if line.is_call:
            function, (seen.args, seen.kwargs) = seen.result
            if uses_setup and not line.before and line.function in key.names:
                seen.shown = show_call(line.function, seen.args, seen.kwargs or {})
            with sandbox.reading_out():
                seen.result = function(*seen.args, **seen.kwargs or {})
        if isinstance(seen.result, Iterator):
            seen.result = list(seen.result)
    except BaseException as error:
        if frames_of(error) is None and not isinstance(error, Exception):
            raise
        seen.error = error
    seen.error = sandbox.breach or seen.error
    return seen


def run_calls(entry: Entry, check: Check, attempt: Attempt) -> Outcome:
    """The answers come smallest first, so the first failure is the smallest."""
    for number, answer in enumerate(entry.answers):
        if number:
            attempt.start_over()
        seen = perform(answer.call, attempt.sandbox, attempt.setup, attempt.key)
        outcome = _verdict(seen, answer, entry.compare, check.tolerance, attempt)
        if failure := outcome.failure:
            call = seen.shown if seen.shown and len(seen.shown) < 2 * WIDTH else shorten(answer.call, 2 * WIDTH)
            picture = answer.picture or failure.picture
            failure = replace(failure, call=call, picture=picture if outcome.word == "failed" else "")
            if not failure.line and (last := attempt.sandbox.last_call):
                on_result = outcome.word == "failed" and entry.compare == ("result",)
                failure = (
                    at_return(failure, attempt.source, last)
                    if on_result
                    else at_definition(failure, attempt.source, last.name)
                )
            return replace(outcome, failure=failure, signature=outcome.signature + (f".{number}" if number else ""))
    return Outcome()


@dataclass
class Attempt:
    """One submission, loaded in its sandbox."""

    sandbox: Sandbox
    source: Source
    setup: str
    key: Key
    stand_ins: dict[str, Any]

    def start_over(self) -> None:
        self.sandbox.reimport()
        self.install_stand_ins()

    def install_stand_ins(self) -> None:
        for name, function in self.stand_ins.items():
            for module in self.sandbox.modules.values():
                setattr(module, name, function)


def _verdict(seen: Observed, answer: Answer, compare: tuple[str, ...], tolerance: float, attempt: Attempt) -> Outcome:
    output, error = attempt.sandbox.console.output(), seen.error
    if error is not None and frames_of(error) is None:
        cause = f"What your code returned can't be used as this test needs: {type(error).__name__}: {error}."
        if (last := attempt.sandbox.last_call) and last.result is None:
            cause = likely_cause(Verbatim("a value"), None, output)
        return failed("failed", Failure(shorten(cause, 300)), sameness=type(error).__name__)
    if answer.raised and not isinstance(error, Breach):
        kinds = [kind.__name__ for kind in type(error).__mro__]
        if error is not None and answer.raised in kinds and seen.steps == answer.raised_at:
            # Any accident is an Exception, and a wrong def line or a missing method raises before any code runs.
            is_accident = answer.raised == "Exception" or (
                not frames_of(error) and answer.raised in ("TypeError", "AttributeError")
            )
            if was_thrown(error) or not is_accident:
                return Outcome()
        if error is None:
            cause = f"For this input your code should raise {answer.raised}, and it returned a value."
            return failed("failed", Failure(cause, expected=f"raises {answer.raised}", actual=show(seen.result)))
    expected = thaw(answer.result)
    if error is not None:
        outcome = explain(error, attempt.source, attempt.sandbox)
        wanted = f"raises {answer.raised}" if answer.raised else show(expected) if expected is not None else ""
        keep = outcome.word == "error" and outcome.failure
        return replace(outcome, failure=replace(outcome.failure, expected=wanted)) if keep else outcome  # type: ignore[type-var]
    if "output" in compare and (difference := first_differing_line(answer.output, output)):
        return _wrong_output(difference, answer.output, output, seen.result)
    if "result" in compare and not same(expected, seen.result, tolerance):
        return _wrong_value(likely_cause(expected, seen.result, output), expected, seen.result, output, seen)
    if "arguments" in compare:
        now = thaw(freeze(seen.arguments, lenient=True))
        for position, (wanted_value, value) in enumerate(zip(thaw(answer.arguments), now, strict=False), 1):
            if not same(wanted_value, value, tolerance):
                cause = (
                    f"After the call, argument {position} should be as shown. Assigning to a parameter leaves the "
                    "caller's value alone; methods such as append, and items[i] = ..., change it."
                )
                return _wrong_value(cause, wanted_value, value, output, Observed())
    return Outcome()


def _wrong_value(cause: str, expected: Any, actual: Any, output: str, seen: Observed) -> Outcome:
    left, right, column = side_by_side(expected, actual)
    picture = ""
    if is_grid(expected) and is_grid(actual) and len(expected) == len(actual):
        wrong = [(r, c) for r, row in enumerate(actual) for c, cell in enumerate(row) if cell != expected[r][c]]
        picture = draw(actual, blame=wrong, caption="Yours; the marked cells differ.")
    elif grid := next(filter(is_grid, seen.arguments), None):
        picture = draw(grid, caption="The board, after the call.")
    failure = Failure(cause, expected=left, actual=right, differs_at=column, picture=picture, output=excerpt(output))
    return failed("failed", failure)


def _wrong_output(difference: tuple[int, str | None, str | None], expected: str, actual: str, result: Any) -> Outcome:
    number, want, got = difference
    count = len(visible_lines(actual))
    if not count:
        advice = " It returns a value, but this function should print." if result is not None else ""
        cause = f"Your code printed nothing.{advice}"
    elif want is None or got is None:
        cause = f"Your code printed {plural(count, 'line')}, and should print {len(visible_lines(expected))}."
    else:
        cause = f"Line {number} of what your code printed differs."
    left, right, column = side_by_side(*(Verbatim("(no such line)") if line is None else line for line in (want, got)))
    output = excerpt(actual) if count > 1 else ""
    return failed("failed", Failure(cause, expected=left, actual=right, differs_at=column, output=output))
