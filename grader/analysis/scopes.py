"""What the names in a Python file refer to, worked out without running it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
MUTATORS = frozenset(
    {
        "append",
        "extend",
        "insert",
        "add",
        "update",
        "setdefault",
        "sort",
        "reverse",
        "remove",
        "pop",
    }
)


@dataclass(eq=False)
class Scope:
    node: ast.AST
    parent: Scope | None
    bindings: dict[str, list[ast.AST]] = field(default_factory=dict)
    """For each name, what it is bound to: a definition, an import's alias, an assigned value, or the bare target."""
    elsewhere: dict[str, bool] = field(default_factory=dict)
    """Names declared global (true) or nonlocal (false)."""


class Names:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.module = Scope(tree, None)
        self.scope_of: dict[ast.AST, Scope] = {}
        self.parent: dict[ast.AST, ast.AST] = {}
        pending: list[tuple[ast.AST, Scope]] = [(tree, self.module)]
        while pending:
            node, scope = pending.pop()
            self.scope_of[node] = scope
            inner = (
                Scope(node, scope)
                if isinstance(node, Function | ast.ClassDef | Comprehension)
                else scope
            )
            if isinstance(node, ast.Global | ast.Nonlocal):
                scope.elsewhere.update(dict.fromkeys(node.names, isinstance(node, ast.Global)))
            for child in ast.iter_child_nodes(node):
                self.parent[child] = node
                outside = isinstance(node, Definition) and isinstance(
                    child, ast.expr
                )  # Decorators and bases.
                is_default = isinstance(node, ast.arguments) and isinstance(child, ast.expr)
                pending.append(
                    (child, scope if outside else (scope.parent or scope) if is_default else inner)
                )
        for node, scope in self.scope_of.items():
            self._bind(node, scope)

    def _bind(self, node: ast.AST, scope: Scope) -> None:
        name, value = None, node
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            name, holder = node.id, self.parent[node]
            if isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr) and holder.value:
                value = holder.value
        elif isinstance(node, ast.alias):
            name = node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.arg):
            name = node.arg
        elif isinstance(node, Definition | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
            name = node.name
        if name:
            if name in scope.elsewhere:
                scope = self.module if scope.elsewhere[name] else scope.parent or scope
            scope.bindings.setdefault(name, []).append(value)

    def home(self, name: ast.Name) -> Scope | None:
        """The scope that the name belongs to. None for a built-in, or for a name that is defined nowhere."""
        first = scope = self.scope_of[name]
        while True:
            if scope.elsewhere.get(name.id):
                scope = self.module
            if name.id in scope.bindings and (
                scope is first or not isinstance(scope.node, ast.ClassDef)
            ):
                return scope
            if scope.parent is None:
                return None
            scope = scope.parent

    def values(self, name: ast.Name) -> list[ast.AST]:
        return home.bindings[name.id] if (home := self.home(name)) else []

    def imported(self, alias: ast.alias) -> str:
        """The dotted name that an import binds."""
        if isinstance(statement := self.parent[alias], ast.ImportFrom):
            return f"{statement.module or ''}.{alias.name}".lstrip(".")
        return alias.name if alias.asname else alias.name.partition(".")[0]

    @cached_property
    def star_imports(self) -> list[str]:
        return [
            self.imported(a).removesuffix(".*")
            for a in self.module.bindings.get("*", [])
            if isinstance(a, ast.alias)
        ]

    def globals_read(self, node: ast.AST) -> set[str]:
        return {
            name.id
            for name in ast.walk(node)
            if isinstance(name, ast.Name)
            and (
                not isinstance(name.ctx, ast.Store) or isinstance(self.parent[name], ast.AugAssign)
            )
            and self.home(name) is self.module
        }

    def globals_written(self, node: ast.AST) -> set[str]:
        """The module's names that the text binds, or whose values it changes in place."""
        written = set()
        for inner in ast.walk(node):
            if isinstance(inner, Definition) and self.scope_of[inner] is self.module:
                written.add(inner.name)
            target = inner if isinstance(getattr(inner, "ctx", None), ast.Store | ast.Del) else None
            if (
                isinstance(inner, ast.Call)
                and isinstance(inner.func, ast.Attribute)
                and inner.func.attr in MUTATORS
            ):
                target = inner.func
            if (
                target
                and isinstance(root := root_of(target), ast.Name)
                and self.home(root) is self.module
            ):
                written.add(root.id)
        return written

    def bound_by(self, statement: ast.AST) -> set[str]:
        """What it writes, and what it imports."""
        aliases = [node for node in ast.walk(statement) if isinstance(node, ast.alias)]
        return self.globals_written(statement) | {
            alias.asname or alias.name.partition(".")[0] for alias in aliases
        }


def root_of(node: ast.AST) -> ast.AST:
    """`board` in `board[0].cells`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node


def imports_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]


def is_main_guard(statement: ast.AST) -> bool:
    """`if __name__ == "__main__":`, with no `else`."""
    if (
        not isinstance(statement, ast.If)
        or statement.orelse
        or not isinstance(statement.test, ast.Compare)
    ):
        return False
    test = statement.test
    sides = {ast.unparse(side) for side in (test.left, *test.comparators)}
    return sides == {"__name__", "'__main__'"} and isinstance(test.ops[0], ast.Eq | ast.Is | ast.In)
