"""Small wrong changes to a reference, each of which a good lab should catch."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .scopes import is_main_guard

_SWAPS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.GtE), ast.LtE: (ast.Lt, ast.Gt), ast.Gt: (ast.GtE, ast.LtE), ast.GtE: (ast.Gt, ast.Lt),
    ast.Eq: (ast.NotEq,), ast.NotEq: (ast.Eq,), ast.In: (ast.NotIn,), ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,), ast.IsNot: (ast.Is,), ast.And: (ast.Or,), ast.Or: (ast.And,),
    ast.Add: (ast.Sub,), ast.Sub: (ast.Add,), ast.Mult: (ast.Add,), ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Mult,), ast.Mod: (ast.FloorDiv,), ast.Pow: (ast.Mult,), ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,), ast.LShift: (ast.RShift,), ast.RShift: (ast.LShift,),
}  # fmt: skip
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_DROPPABLE_CALLS = ("abs", "sorted", "reversed")


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    text: str


def mutants(file: str, text: str) -> list[Mutant]:
    """Changes are made in the text, so comments survive and a diff shows only the change."""
    data = text.encode()
    starts = [0, *(position + 1 for position, byte in enumerate(data) if byte == 10)]
    found: dict[str, Mutant] = {ast.dump(tree := ast.parse(text)): Mutant(file, 0, text)}
    for node, wording in _nodes(tree, False):
        first, last = (
            starts[node.lineno - 1] + node.col_offset,
            starts[node.end_lineno - 1] + node.end_col_offset,
        )
        for changed in _changes(node, wording):
            piece = ast.unparse(changed)
            # Brackets are always right around an expression, and are left off where they make no difference.
            options = [f"({piece})", piece] if isinstance(node, ast.expr) else [piece]
            texts = [(data[:first] + option.encode() + data[last:]).decode() for option in options]
            if shape := _shape(texts[0]):
                found.setdefault(
                    shape,
                    Mutant(
                        file, node.lineno, texts[-1] if _shape(texts[-1]) == shape else texts[0]
                    ),
                )
    return sorted(list(found.values())[1:], key=lambda mutant: mutant.line)


def _shape(text: str) -> str:
    try:
        return ast.dump(ast.parse(text))
    except SyntaxError:
        return ""


def _nodes(node: ast.AST, wording: bool) -> Iterator[tuple[Any, bool]]:
    """Each statement and expression that does something, and whether it is part of a prompt or an error's message."""
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if (
                not isinstance(child, ast.AST)
                or field in ("annotation", "returns")
                or isinstance(child, ast.JoinedStr)
            ):
                continue
            is_docstring = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
            if is_docstring or is_main_guard(child):
                continue
            if isinstance(child, ast.stmt | ast.expr):
                yield child, wording
            prompts = isinstance(child, ast.Call) and getattr(child.func, "id", "") == "input"
            yield from _nodes(child, wording or prompts or isinstance(child, ast.Raise))


def _with(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _changes(node: ast.AST, wording: bool) -> Iterator[ast.AST]:
    if isinstance(node, ast.Compare):
        for position, op in enumerate(node.ops):
            for other in _SWAPS.get(type(op), ()):
                yield _with(node, ops=[*node.ops[:position], other(), *node.ops[position + 1 :]])
    elif isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (_with(node, op=other()) for other in _SWAPS.get(type(node.op), ()))
        yield from node.values if isinstance(node, ast.BoolOp) else ()
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.IfExp):
        yield from (node.body, node.orelse)
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (ast.Constant(node.value + step) for step in (1, -1))
    elif isinstance(node, ast.Constant) and isinstance(node.value, str) and not wording:
        yield ast.Constant("" if node.value else "?")
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        if node.func.id in _OPPOSITES:
            yield _with(node, func=ast.Name(_OPPOSITES[node.func.id]))
        elif node.func.id in _DROPPABLE_CALLS and node.args:
            yield node.args[0]
    elif (
        isinstance(node, ast.Return)
        and node.value
        and getattr(node.value, "value", True) is not False
    ):
        yield ast.Return(ast.Constant(None))
    if isinstance(
        node,
        ast.Expr | ast.Assign | ast.AugAssign | ast.Raise | ast.Break | ast.Continue | ast.Delete,
    ):
        yield ast.Pass()
