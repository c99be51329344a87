"""Gets a submission to import, by leaving out top-level statements that stand in the way. Decided once."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from grader.model import Outcome
from grader.sandbox.box import Sandbox, frames_of
from grader.sandbox.link import Breach, Budget, Program
from grader.text import listed

from .explain import describe, explain, syntax_failure
from .scopes import Definition
from .source import Source, Unit, demo_statements

_MAX_TRIALS, _MAX_SLOW_TRIALS = 40, 3
_GUARD = "Put code that tries things out under: if __name__ == '__main__':"
_REASONS = {
    "input": "it asks for input()", "cpu": "it ran out of time", "wall": "it ran out of time",
    "memory": "it ran out of memory", "output": "it printed without end", "crash": "it stopped Python",
}  # fmt: skip


@dataclass
class Loaded:
    notes: list[str] = field(default_factory=list)
    seconds: float = 0
    """What an import takes, which each test is allowed on top of its limit."""
    fatal: Outcome | None = None
    """The outcome of every test, if the file can't be imported at all."""


def leave_out_demos(source: Source, graded: Collection[str]) -> list[str]:
    notes = []
    for unit in source.own:
        if demos := demo_statements(unit, graded):
            unit.left_out.update(demos)
            notes.append(f"Left out {_lines(unit, demos)}, where you try your own functions. That costs nothing.")
    return notes


def syntax_notes(source: Source, *, salvaged: bool) -> list[str]:
    rest = " The rest of the file was graded." * salvaged
    return [f"Python can't read line {slip.line} of {slip.file}. {slip.cause}{rest}" for slip in source.slips[:5]]


def load(source: Source, sandbox: Sandbox, build: Callable[[], Program], budget: Budget, *, strict: bool) -> Loaded:
    loaded, trials, slow = Loaded(), 0, 0
    if strict and source.slips:
        return Loaded(fatal=syntax_failure(source.slips[0], source))
    while error := _try(source, sandbox, build(), budget):
        trials += 1
        slow += isinstance(error, Breach) and error.kind in ("cpu", "wall")
        culprit = None if strict else _blame(error, source) or _search(source, sandbox, build, budget)
        if culprit is None or trials > _MAX_TRIALS + 5:
            loaded.fatal = explain(error, source, sandbox)
            return loaded
        unit, statement = culprit
        if not _follows_from_earlier(error, unit):
            loaded.notes.append(_note(error, source, unit, statement))
        unit.left_out.add(statement)
        if trials == _MAX_TRIALS or (slow == _MAX_SLOW_TRIALS and (slow := slow + 1)):
            loaded.notes += _leave_out_the_rest(unit, statement)
    loaded.seconds = sandbox.link.wall_used()
    return loaded


def _try(source: Source, sandbox: Sandbox, program: Program, budget: Budget) -> BaseException | None:
    sandbox.load(program)
    sandbox.begin(budget)
    try:
        for module in source.graded_modules:
            sandbox.learn(module)
    except BaseException as error:
        if frames_of(error) is None:
            raise
        return error
    return None


def _blame(error: BaseException, source: Source) -> tuple[Unit, ast.stmt] | None:
    found = source.deepest([frame for frame in frames_of(error) or () if frame.function == "<module>"])
    statement = found[0].statement_at(found[1].line) if found else None
    return (found[0], statement) if found and statement else None


def _search(
    source: Source, sandbox: Sandbox, build: Callable[[], Program], budget: Budget
) -> tuple[Unit, ast.stmt] | None:
    """When the process died without saying where: bisect for the first statement that it can't get past."""
    order = [(unit, statement) for unit in reversed(source.own) for statement in unit.kept()]
    before = {unit: set(unit.left_out) for unit in source.own}
    passes, fails = -1, len(order)
    while fails - passes > 1:
        middle = (passes + fails) // 2
        for unit, statement in order[middle:]:
            unit.left_out.add(statement)
        passes, fails = (passes, middle) if _try(source, sandbox, build(), budget) else (middle, fails)
        for unit, left_out in before.items():
            unit.left_out = set(left_out)
    return order[fails - 1] if fails else None


def _follows_from_earlier(error: BaseException, unit: Unit) -> bool:
    lost = {name for statement in unit.left_out for name in unit.names.globals_written(statement)}
    return type(error) is NameError and any(f"'{name}'" in str(error) for name in lost)


def _note(error: BaseException, source: Source, unit: Unit, statement: ast.stmt) -> str:
    where = f"Left out {_lines(unit, [statement])}"
    if isinstance(error, Breach) and error.kind == "syntax":
        return f"{where}: it uses code that Python can't read."
    if isinstance(error, Breach | SystemExit):
        reason = _REASONS.get(error.kind, "it passed a limit") if isinstance(error, Breach) else "it calls exit()"
        return f"{where}: {reason} as soon as the file is imported. {_GUARD}"
    return f"{where}, which fails. {describe(error, source, frames_of(error) or ())}"


def _leave_out_the_rest(unit: Unit, after: ast.stmt) -> list[str]:
    read = set().union(*(unit.names.globals_read(s) for s in unit.tree.body if isinstance(s, Definition)))
    rest = [
        statement
        for statement in unit.kept()
        if statement.lineno > after.lineno
        and not isinstance(statement, Definition | ast.Import | ast.ImportFrom)
        and not unit.names.globals_written(statement) & read
    ]
    unit.left_out.update(rest)
    return [f"After so many failures outside any function, also left out {_lines(unit, rest)}."] if rest else []


def _lines(unit: Unit, statements: list[ast.stmt]) -> str:
    numbers = [str(statement.lineno) for statement in statements]
    shown = numbers if len(numbers) < 7 else [*numbers[:5], f"{len(numbers) - 5} more"]
    return f"line{'s' * (len(numbers) > 1)} {listed(shown)} of {unit.file}"
