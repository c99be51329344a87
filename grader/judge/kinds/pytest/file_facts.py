"""What the text of a lab's test files shows about them."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.analysis.own_modules import imported_by, module_of
from grader.analysis.purity import tests_keep_to_themselves
from grader.analysis.scopes import Function


@dataclass(frozen=True)
class FileFacts:
    is_harmless: bool
    """With all that it imports of the lab's, it changes nothing outside those modules."""
    names_in_functions: frozenset[str] = frozenset()
    libraries: tuple[str, ...] = ()
    """Those that it imports before it does anything else."""
    uses_gradescope_utils: bool = False


def examine_file(file: str, staff_files: Mapping[str, bytes], graded: Collection[str]) -> FileFacts:
    try:
        trees = _with_what_it_imports(file, staff_files)
    except (SyntaxError, ValueError, RecursionError):
        return FileFacts(is_harmless=False)
    own = {name for path in trees for name in import_names(path)}
    return FileFacts(
        is_harmless=tests_keep_to_themselves(trees.values(), own, graded),
        names_in_functions=frozenset(
            name for tree in trees.values() for name in _names_in_functions(tree)
        ),
        libraries=tuple(_leading_imports(trees[file], {*own, *graded})),
        uses_gradescope_utils="gradescope_utils" in imported_by(trees[file], file),
    )


def import_names(file: str) -> list[str]:
    """Every name under which it might be imported, since pytest puts its folder on the path."""
    parts = module_of(file).split(".")
    return [".".join(parts[start:]) for start in range(len(parts))]


def _with_what_it_imports(file: str, staff_files: Mapping[str, bytes]) -> dict[str, ast.Module]:
    python = [
        path for path in staff_files if path.endswith(".py") and not path.startswith("starter/")
    ]
    always = [path for path in python if PurePosixPath(path).name in ("conftest.py", "__init__.py")]
    trees: dict[str, ast.Module] = {}
    pending = [file, *always]
    while pending:
        if (path := pending.pop()) not in trees:
            trees[path] = ast.parse(staff_files[path])
            imported = set(imported_by(trees[path], path))
            pending += [other for other in python if imported.intersection(import_names(other))]
    return trees


def _names_in_functions(tree: ast.Module) -> Iterator[str]:
    for function in ast.walk(tree):
        if isinstance(function, Function):
            body = [function.body] if isinstance(function, ast.Lambda) else function.body
            for node in (inner for statement in body for inner in ast.walk(statement)):
                if isinstance(node, ast.Name):
                    yield node.id
                elif isinstance(node, ast.Attribute):
                    yield node.attr


def _leading_imports(tree: ast.Module, own: Collection[str]) -> Iterator[str]:
    for statement in tree.body:
        is_docstring = isinstance(getattr(statement, "value", None), ast.Constant)
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for module in imported_by(statement, ""):
                if module and module.partition(".")[0] not in own and module not in sys.modules:
                    yield module
        elif not is_docstring:
            return
