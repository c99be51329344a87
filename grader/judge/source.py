"""A submission's Python files: parsed, salvaged, cleared of demo code, and compiled for the sandbox."""

from __future__ import annotations

import ast
import marshal
import site
import sys
import warnings
from collections.abc import Collection, Mapping
from functools import cached_property
from importlib.machinery import PathFinder
from typing import Any

from grader.model import Exam
from grader.sandbox.link import Frame, Program
from grader.text import shorten

from .scopes import Definition, Names, imports_in, root_of
from .syntax import Slip, halt_call, salvage

# Importing and using these changes nothing that the next test could see. `random` is seeded again for each.
_PURE_MODULES = frozenset(
    {"__future__", "bisect", "cmath", "collections", "copy", "dataclasses", "enum", "fractions", "functools", "heapq",
     "itertools", "math", "operator", "random", "re", "statistics", "string", "textwrap", "typing", "abc", "pprint"}
)  # fmt: skip
_REACHING_OUT = frozenset(
    {"open", "eval", "exec", "compile", "globals", "vars", "locals", "getattr", "setattr", "delattr", "breakpoint",
     "attrgetter", "methodcaller", "gi_frame", "cr_frame", "ag_frame", "tb_frame", "sys", "os", "builtins", "register"}
)  # fmt: skip
_HARMLESS_DUNDERS = frozenset({"__name__", "__init__", "__doc__", "__halt__", "__all__", "__slots__", "__author__"})


class Unit:
    """One file."""

    def __init__(self, file: str, content: bytes) -> None:
        self.file, self.module = file, file.removesuffix(".py")
        self.text = content.decode(errors="replace")
        self.tree, self.slips = salvage(self.text, file)
        self.left_out: set[ast.stmt] = set()

    @cached_property
    def names(self) -> Names:
        return Names(self.tree)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, number: int) -> str:
        return shorten(self.lines[number - 1].strip(), 160) if 0 < number <= len(self.lines) else ""

    def kept(self) -> list[ast.stmt]:
        return [statement for statement in self.tree.body if statement not in self.left_out]

    def statement_at(self, line: int) -> ast.stmt | None:
        for statement in self.kept():
            first = min([statement.lineno, *(d.lineno for d in getattr(statement, "decorator_list", ()))])
            if first <= line <= (statement.end_lineno or line):
                return statement
        return None


class Source:
    def __init__(self, exam: Exam, files: Mapping[str, bytes], *, after: bytes = b"") -> None:
        """`after` is code to run in the first module's namespace, after its own."""
        self.files = {**files, **{name: exam.staff_files[name] for name in exam.provided}}
        self.graded_modules = [name.removesuffix(".py") for name in exam.files if name.endswith(".py")]
        self.units: dict[str, Unit] = {}
        self.probes: dict[ast.AST, int] = {}
        self.is_program = False
        """Whether tests also run it as a program, in which case nothing in it is mere demo code."""
        self._extras: dict[str, Unit] = {}
        if after:
            self._extras[f"{self.graded_modules[0]}:after"] = Unit("checks.py", after)
        pending = [*self.graded_modules, *(name for unit in self._extras.values() for name in imports_in(unit.tree))]
        self._imports: set[str] = set()
        while pending:
            name = pending.pop(0)
            self._imports.add(name)
            if name not in self.units and (f"{name}.py" in self.files or name in self.graded_modules):
                self.units[name] = unit = Unit(f"{name}.py", self.files.get(f"{name}.py", b""))
                pending += imports_in(unit.tree) if "import" in unit.text else ()
        self.own = [unit for unit in self.units.values() if unit.file not in exam.provided]

    @property
    def slips(self) -> list[Slip]:
        return [slip for unit in self.own for slip in unit.slips]

    @property
    def imports_libraries(self) -> bool:
        """Whether it imports an installed package from outside the standard library."""
        names = self._imports - self.units.keys() - sys.stdlib_module_names
        return any(PathFinder.find_spec(name, site.getsitepackages()) for name in names if name)

    def live_statements(self, unit: Unit) -> list[ast.stmt]:
        return unit.tree.body if self.is_program else [s for s in unit.kept() if not is_main_guard(s)]

    def unit_of(self, file: str) -> Unit | None:
        return next((unit for unit in self.own if unit.file == file), None)

    def deepest(self, frames: Collection[Frame]) -> tuple[Unit, Frame] | None:
        """The innermost frame that is in the student's own code."""
        own = [(unit, frame) for frame in frames if (unit := self.unit_of(frame.file))]
        return own[-1] if own else None

    def program(self, *, whole: bool = False) -> Program:
        """With `whole`, it can also be run as a program, unmodified."""
        modules = {name: _compile(unit, unit.tree.body, {}) for name, unit in self._extras.items()}
        for name, unit in self.units.items():
            modules[name] = _compile(unit, unit.kept(), self.probes)
            if whole and name in self.graded_modules:
                body = ast.parse(halt_call(unit.slips[0])).body if unit.slips else unit.tree.body
                modules[f"{name}:main"] = _compile(unit, body, self.probes)
        return Program(modules, self.files, tidy=self._tidy and not whole)

    @cached_property
    def _tidy(self) -> bool:
        units = [*self.units.values(), *self._extras.values()]
        return self._imports <= _PURE_MODULES | self.units.keys() and all(_keeps_to_itself(unit.tree) for unit in units)


def _keeps_to_itself(tree: ast.Module) -> bool:
    """Whether the code changes nothing outside its module. It errs towards no, which costs only time."""
    imports, stores = False, False
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            word = node.id
        elif isinstance(node, ast.Attribute):
            word = node.attr
            if not isinstance(node.ctx, ast.Load):
                stores |= not (isinstance(root := root_of(node), ast.Name) and root.id == "self")
        elif isinstance(node, ast.alias):
            word, imports = node.name, True
        else:
            continue
        if word in _REACHING_OUT or (word.startswith("__") and word.endswith("__") and word not in _HARMLESS_DUNDERS):
            return False
    return not (imports and stores)


def demo_statements(unit: Unit, graded: Collection[str]) -> list[ast.stmt]:
    """Top-level statements that call a graded function, and build nothing that a definition reads."""
    candidates = [s for s in unit.tree.body if not isinstance(s, Definition) and not is_main_guard(s) and _calls(s)]
    if not candidates:
        return []
    names = unit.names
    definitions = {s.name: s for s in unit.tree.body if isinstance(s, Definition)}
    graded_definitions = set(graded) & definitions.keys()
    needed = set(graded).union(*(names.globals_read(s) for s in definitions.values()))
    demos: list[ast.stmt] = []
    for statement in reversed([s for s in unit.tree.body if not isinstance(s, Definition)]):
        reached, pending = set(), list(names.globals_read(statement))
        while pending:
            if (name := pending.pop()) in definitions and name not in reached:
                reached.add(name)
                pending += names.globals_read(definitions[name]) if name not in graded_definitions else ()
        written = names.globals_written(statement)
        for helper in reached - graded_definitions:  # As in `fill_table()`.
            written |= names.globals_written(definitions[helper]) - {helper}
        # `total = total([1, 2])` would replace the function with its result.
        written -= graded_definitions & {getattr(call.func, "id", "") for call in _calls(statement)}
        if written & needed:
            needed |= names.globals_read(statement)
        elif statement in candidates and reached & graded_definitions:
            demos.append(statement)
    return demos[::-1]


def _calls(statement: ast.stmt) -> list[ast.Call]:
    return [node for node in ast.walk(statement) if isinstance(node, ast.Call)]


def is_main_guard(statement: ast.stmt) -> bool:
    test = getattr(statement, "test", None)
    return isinstance(test, ast.Compare) and getattr(test.left, "id", "") == "__name__" and not statement.orelse  # type: ignore[attr-defined]


def _compile(unit: Unit, body: list[ast.stmt], probes: Mapping[ast.AST, int]) -> bytes:
    tree = ast.Module([_probed(statement, probes) for statement in body] if probes else body, [])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return marshal.dumps(compile(tree, unit.file, "exec", dont_inherit=True, optimize=0))


def _probed(node: ast.AST, probes: Mapping[ast.AST, int]) -> Any:
    """A copy of the tree in which each probed node reports that it was reached."""
    fields: dict[str, Any] = {}
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            fields[name] = copies = []
            for item in value:
                if isinstance(item, ast.stmt) and item in probes:
                    copies.append(ast.copy_location(ast.Expr(_probe(item, probes[item])), item))
                copies.append(_probed(item, probes) if isinstance(item, ast.AST) else item)
        else:
            fields[name] = _probed(value, probes) if isinstance(value, ast.AST) else value
    copy = ast.copy_location(type(node)(**fields), node)
    if isinstance(copy, ast.expr) and node in probes:
        return ast.copy_location(ast.BoolOp(ast.Or(), [_probe(node, probes[node]), copy]), node)
    return copy


def _probe(node: ast.AST, number: int) -> ast.expr:
    name, argument = ast.copy_location(ast.Name("__ran__", ast.Load()), node), ast.Constant(number)
    return ast.copy_location(ast.Call(name, [ast.copy_location(argument, node)], []), node)
