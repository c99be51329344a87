"""A submission's Python files: parsed, salvaged, and compiled for the sandbox."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from grader.formats.cells import find_cells, place_in_cell
from grader.formats.text import shorten
from grader.model import Exam
from grader.model.shortcuts import is_on
from grader.sandbox.host.terms import Frame, Program

from .compiling import Probes, compile_statements
from .notebooks import parse_cells
from .own_modules import alias_for, file_of, imported_by, is_installed, make_absolute, module_of
from .purity import keeps_to_itself
from .salvage import Slip, halt_call, salvage
from .scopes import Names, is_main_guard


class Unit:
    """One file."""

    def __init__(self, file: str, content: bytes) -> None:
        self.file = file
        self.module = module_of(file)
        self.text = content.decode(errors="replace")
        self.cells = find_cells(self.text)
        if self.cells:
            self.tree, self.slips = parse_cells(self.text, file, self.cells)
        else:
            self.tree, self.slips = salvage(self.text, file)
        self.left_out: set[ast.stmt] = set()
        if "import" in self.text:
            make_absolute(self.tree, file)
            self.tree.body = list(_one_import_each(self.tree.body))

    @cached_property
    def names(self) -> Names:
        return Names(self.tree)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def loops(self) -> list[ast.While | ast.For]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.While | ast.For)]

    def line(self, number: int) -> str:
        if not 0 < number <= len(self.lines):
            return ""
        return shorten(self.lines[number - 1].strip(), 160)

    def place(self, line: int) -> str:
        """As the student would look for it: "line 7", or in a notebook "cell 3, line 2"."""
        return place_in_cell(self.cells, line) or f"line {line}"

    def kept(self) -> list[ast.stmt]:
        return [statement for statement in self.tree.body if statement not in self.left_out]

    def statements_at(self, line: int) -> list[ast.stmt]:
        return [
            statement for statement in self.kept() if first_line(statement) <= line <= (statement.end_lineno or line)
        ]

    def imports(self) -> list[str]:
        return list(imported_by(self.tree, self.file)) if "import" in self.text else []


def first_line(statement: ast.stmt) -> int:
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])


def _one_import_each(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """So that in `import math, not_installed`, only the second need be left out."""
    for statement in body:
        if isinstance(statement, ast.Import):
            yield from (ast.copy_location(ast.Import([alias]), statement) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                yield ast.copy_location(ast.ImportFrom(statement.module, [alias], statement.level), statement)
        else:
            yield statement


class Source:
    """Made from the files, with a Unit for each module that the graded ones import. Mending then adds
    to each unit's `left_out`, and rules plant `probes`. After that, `program` compiles it."""

    def __init__(
        self,
        exam: Exam,
        files: Mapping[str, bytes],
        *,
        graded_names: Collection[str] = (),
        is_program: bool = False,
        after: bytes = b"",
    ) -> None:
        """`after` is code to run in the first module's namespace, after its own."""
        self.files = {**files, **{name: exam.staff_files[name] for name in exam.provided}}
        self.graded_modules = [module_of(name) for name in exam.files if name.endswith(".py")]
        self.graded_names = frozenset(graded_names)
        self.is_program = is_program
        """Whether tests also run it as a program, in which case rules look at all of it."""
        self.units: dict[str, Unit] = {}
        self.probes: dict[ast.AST, Probes] = {}
        self._probe_count = 0
        self._extras: dict[str, Unit] = {}
        self._outside: set[str] = set()
        if after:
            self._extras[f"{self.graded_modules[0]}:after"] = Unit("checks.py", after)
        self._gather_modules()
        self.own = [unit for unit in self.units.values() if unit.file not in exam.provided]

    def _gather_modules(self) -> None:
        for module in self.graded_modules:
            self.units[module] = Unit(f"{module}.py", self.files.get(f"{module}.py", b""))
        pending = [name for unit in [*self.units.values(), *self._extras.values()] for name in unit.imports()]
        while pending:
            module = pending.pop(0)
            if module in self.units or module in self._extras:
                continue
            if file := file_of(module, self.files):
                self.units[module] = Unit(file, self.files.get(file, b""))
                pending += self.units[module].imports()
            elif target := alias_for(module, self.files):
                self._add_alias(module, target)
                pending.append(target)
            else:
                self._outside.add(module.partition(".")[0])

    def _add_alias(self, module: str, target: str) -> None:
        code = f"import importlib, sys\nsys.modules[__name__] = importlib.import_module({target!r})"
        self._extras[module] = Unit(f"{module}.alias", code.encode())
        while module := module.rpartition(".")[0]:
            self._extras.setdefault(module, Unit(f"{module}/__init__.py", b""))

    @property
    def slips(self) -> list[Slip]:
        return [slip for unit in self.own for slip in unit.slips]

    @cached_property
    def imports_libraries(self) -> bool:
        """Whether it imports an installed package from outside the standard library."""
        return any(map(is_installed, self._outside - self.units.keys()))

    def plant_probe(self, node: ast.AST, under: tuple[str, ...] = ()) -> None:
        planted = self.probes.setdefault(node, {})
        if under not in planted:
            planted[under] = self._probe_count
            self._probe_count += 1

    def live_statements(self, unit: Unit) -> list[ast.stmt]:
        if self.is_program:
            return unit.tree.body
        return [statement for statement in unit.kept() if not is_main_guard(statement)]

    def unit_of(self, file: str) -> Unit | None:
        return next((unit for unit in self.own if unit.file == file), None)

    def deepest(self, frames: Collection[Frame]) -> tuple[Unit, Frame] | None:
        """The innermost frame that is in the student's own code."""
        own = [(unit, frame) for frame in frames if (unit := self.unit_of(frame.file))]
        return own[-1] if own else None

    def program(self) -> Program:
        modules = {name: compile_statements(unit.kept(), unit.file, self.probes) for name, unit in self.units.items()}
        for name, unit in self._extras.items():
            modules[name] = compile_statements(unit.tree.body, unit.file, {})
        return Program(
            modules=modules,
            files=self.files,
            scripts=lambda: self._scripts,
            tidy=self._is_tidy,
            is_slow_to_start=self.imports_libraries,
            is_notebook=any(unit.cells for unit in self.own),
        )

    @cached_property
    def _scripts(self) -> dict[str, bytes]:
        """The graded files as programs, with nothing left out."""
        scripts = {}
        for name in self.graded_modules:
            unit = self.units[name]
            body = ast.parse(halt_call(unit.slips[0])).body if unit.slips else unit.tree.body
            scripts[f"{name}:main"] = compile_statements(body, unit.file, self.probes)
        return scripts

    @cached_property
    def _is_tidy(self) -> bool:
        trees = [unit.tree for unit in [*self.units.values(), *self._extras.values()]]
        return is_on("reused-process") and keeps_to_itself(trees, self.units.keys())
