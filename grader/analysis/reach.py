"""The code that a function can reach, in the order written, with its helpers laid in where they are used."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .scopes import Comprehension, Definition, Function, is_main_guard
from .source import Source, SourceFile

Loop = ast.For | ast.AsyncFor | ast.While | Comprehension
Method = ast.FunctionDef | ast.AsyncFunctionDef
_MAX_REPEATED_STEPS = 20_000
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_BUILT_IN_METHODS = frozenset(name for kind in (list, dict, set, str) for name in dir(kind))


@dataclass(frozen=True)
class Step:
    node: ast.AST
    source_file: SourceFile
    position: int
    loops: tuple[Step, ...]
    """The loops that repeat it, outermost first, including those around a call to its function."""


@dataclass(frozen=True)
class Use:
    """One function naming another."""

    user: ast.AST
    used: ast.AST
    step: Step
    certain: bool


class Reach:
    def __init__(
        self, source: Source, subject: str, admits: Callable[[Method], bool] = lambda method: True
    ) -> None:
        """`subject` is a function, a class, Class.method, or a file.

        The text often can't show whether a method would be called: a `__repr__`, or one of several
        of the same name. Such a method is laid in only if `admits` says so.
        """
        self.doubtful: dict[Method, None] = {}
        self._admits = admits
        self.steps: list[Step] = []
        self.uses: list[Use] = []
        self._source = source
        self._seen: set[tuple[ast.AST, ast.AST | None]] = set()
        self._methods: dict[str, list[tuple[SourceFile, ast.AST]]] = {}
        for source_file in source.own:
            for node in source_file.names.scope_of:
                if isinstance(node, ast.FunctionDef) and isinstance(
                    source_file.names.parent[node], ast.ClassDef
                ):
                    self._methods.setdefault(node.name, []).append((source_file, node))
        self.roots = self._find(subject)
        for source_file, root in self.roots:
            for node in (
                source.live_statements(source_file) if isinstance(root, ast.Module) else [root]
            ):
                self._enter(source_file, node, (), whole=True)

    def _find(self, subject: str) -> list[tuple[SourceFile, ast.AST]]:
        if source_file := self._source.own_file(subject):
            return [(source_file, source_file.tree)]
        name, _, method = subject.partition(".")
        found = [
            pair for module in self._source.graded_modules for pair in self._global(module, name)
        ]
        if not method:
            return found
        owners = [node for _, node in found]
        methods = self._methods.get(method, []) if owners else []
        return [(u, node) for u, node in methods if u.names.parent[node] in owners] or methods

    def _global(self, module: str, name: str, hops: int = 0) -> list[tuple[SourceFile, ast.AST]]:
        """The definition of a module's name, or the statements that build its value."""
        source_file = self._source.own_file(f"{module}.py")
        if source_file is None or hops > 10:
            return []
        values = source_file.names.module.bindings.get(name, [])
        if not values:
            return [
                pair
                for other in source_file.names.star_imports
                for pair in self._global(other, name, hops + 1)
            ]
        found: list[tuple[SourceFile, ast.AST]] = []
        for statement in source_file.kept():
            if is_main_guard(statement):
                continue
            if isinstance(statement, Definition):
                found = (
                    [(source_file, statement)] if statement.name == name else found
                )  # The last definition wins.
            elif name in source_file.names.globals_written(statement):
                found.append((source_file, statement))
        for value in values:
            if isinstance(value, ast.alias):
                other, _, attribute = source_file.names.imported(value).rpartition(".")
                found += self._global(other, attribute, hops + 1)
            elif isinstance(value, Function | ast.ClassDef) and value not in source_file.tree.body:
                found.append((source_file, value))
        return found

    def _enter(
        self,
        source_file: SourceFile,
        node: ast.AST,
        loops: tuple[Step, ...],
        *,
        whole: bool = False,
    ) -> None:
        outermost = loops[0].node if loops and len(self.steps) < _MAX_REPEATED_STEPS else None
        if (node, outermost) in self._seen:
            return
        self._seen.add((node, outermost))
        if isinstance(node, ast.ClassDef):
            self.steps.append(Step(node, source_file, len(self.steps), loops))
            for member in [*node.bases, *node.body]:
                if (
                    whole
                    or not isinstance(member, Definition)
                    or (member.name.startswith("__") and self._may_run(member))
                ):
                    self._enter(source_file, member, loops)
        else:
            self._walk(source_file, node, loops)

    def _may_run(self, method: ast.AST) -> bool:
        if not isinstance(method, Method):
            return True
        self.doubtful[method] = None
        return self._admits(method)

    def _construct(
        self, source_file: SourceFile, kind: ast.ClassDef, loops: tuple[Step, ...]
    ) -> None:
        for member in kind.body:
            if isinstance(member, Method) and member.name in _CONSTRUCTORS:
                self._enter(source_file, member, loops)

    def _walk(self, source_file: SourceFile, owner: ast.AST, outer: tuple[Step, ...]) -> None:
        pending = [(owner, outer)]
        while pending:
            node, loops = pending.pop()
            if isinstance(node, Definition) and node is not owner:
                continue  # Laid in where it is named.
            self.steps.append(step := Step(node, source_file, len(self.steps), loops))
            for other_file, target, certain in self._targets(source_file, node):
                self.uses.append(Use(owner, target, step, certain))
                self._enter(other_file, target, loops)
                if (
                    isinstance(target, ast.ClassDef)
                    and getattr(source_file.names.parent[node], "func", None) is node
                ):
                    self._construct(other_file, target, loops)
            inside = (*loops, step) if isinstance(node, Loop) else loops
            once = (
                [getattr(node, "iter", None), *getattr(node, "orelse", [])]
                if isinstance(node, ast.stmt)
                else []
            )
            hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
            children = [child for child in ast.iter_child_nodes(node) if child not in hints]
            pending += [(child, loops if child in once else inside) for child in reversed(children)]

    def _targets(
        self, source_file: SourceFile, node: ast.AST
    ) -> Iterator[tuple[SourceFile, ast.AST, bool]]:
        names = source_file.names
        if not isinstance(getattr(node, "ctx", None), ast.Load):
            return
        if isinstance(node, ast.Name):
            if names.home(node) in (names.module, None):
                yield from ((*pair, True) for pair in self._global(source_file.module, node.id))
            else:
                yield from (
                    (source_file, v, True)
                    for v in names.values(node)
                    if isinstance(v, Function | ast.ClassDef)
                )
        elif isinstance(node, ast.Attribute):
            receiver = node.value
            aliases = (
                [v for v in names.values(receiver) if isinstance(v, ast.alias)]
                if isinstance(receiver, ast.Name)
                else []
            )
            for alias in aliases:
                yield from (
                    (*pair, True) for pair in self._global(names.imported(alias), node.attr)
                )
            if getattr(getattr(receiver, "func", None), "id", "") != "super":
                yield from self._methods_named(
                    node.attr, is_on_self=getattr(receiver, "id", "") == "self"
                )

    def _methods_named(
        self, name: str, *, is_on_self: bool
    ) -> Iterator[tuple[SourceFile, ast.AST, bool]]:
        candidates = self._methods.get(name, [])
        certain = is_on_self or name not in _BUILT_IN_METHODS
        for source_file, method in candidates:
            if (certain and len(candidates) == 1) or self._may_run(method):
                yield source_file, method, certain

    def function_names(self) -> tuple[str, ...]:
        """As a running frame names the subject's own functions."""
        nodes = [node for _, root in self.roots for node in ast.walk(root)]
        names = {getattr(node, "name", "<lambda>") for node in nodes if isinstance(node, Function)}
        return tuple(sorted(names)) or ("<module>",)


def on_cycles(uses: list[Use]) -> list[Use]:
    """The uses by which a function comes back to itself."""
    onward: dict[ast.AST, set[ast.AST]] = {}
    for use in uses:
        onward.setdefault(use.user, set()).add(use.used)

    def leads(start: ast.AST, goal: ast.AST) -> bool:
        seen, pending = {start}, [start]
        while pending and goal not in seen:
            fresh = onward.get(pending.pop(), set()) - seen
            seen |= fresh
            pending += fresh
        return goal in seen

    return [use for use in uses if isinstance(use.user, Function) and leads(use.used, use.user)]
