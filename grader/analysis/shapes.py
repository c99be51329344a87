"""What a program's statements look like, whatever its variables are called.

Two programs may give the same wrong results for different reasons. Shapes tell whether one is
also written like the other. Each is a short digest, since a kit holds those of known mistakes.
"""

from __future__ import annotations

import ast
import builtins
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_DIGEST_BITS = 0xFFFF
_BLOCKS = ("body", "orelse", "finalbody", "handlers")
_WITHOUT_MEANING = ("ctx", "kind", "type_comment", "annotation", "returns")


class Shapes(NamedTuple):
    statements: set[int]
    sequences: set[int]
    """Of each statement with the one before it, which show what has been left out."""

    def beyond(self, other: Shapes) -> tuple[int, ...]:
        """What sets these apart."""
        own = self.statements - other.statements or self.sequences - other.sequences
        return tuple(sorted(own))

    def together(self) -> tuple[int, ...]:
        return tuple(sorted(self.statements | self.sequences))


def shapes_of(trees: Iterable[ast.Module]) -> Shapes:
    shapes = Shapes(set(), set())
    for tree in trees:
        _add(tree.body, [], shapes)
    return shapes


def shapes_of_statements(texts: list[str]) -> Shapes:
    """For code in another language, whose statements have lost their names already."""
    pairs = zip(["", *texts], [*texts, ""], strict=True)
    return Shapes(set(map(_digest, texts)), {_digest(";".join(pair)) for pair in pairs})


def _add(block: list[ast.stmt], parameters: list[str], shapes: Shapes) -> None:
    before = ""
    for node in block:
        if isinstance(node, ast.FunctionDef):
            _add(node.body, [each.arg for each in node.args.args], shapes)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            own = " ".join(_words(node, parameters))
            shapes.statements.add(_digest(own))
            shapes.sequences.add(_digest(f"{before};{own}"))
            before = own
            for name in _BLOCKS:
                _add(getattr(node, name, []), parameters, shapes)
    if before:
        shapes.sequences.add(_digest(f"{before};"))


def _words(node: object, parameters: list[str]) -> Iterator[str]:
    """Not `ast.dump`, which differs from one Python to the next."""
    if isinstance(node, ast.Name):
        if node.id in parameters:
            yield f"parameter {parameters.index(node.id)}"
        else:
            yield node.id if hasattr(builtins, node.id) else "name"
    elif isinstance(node, ast.AST):
        yield type(node).__name__
        for name, value in ast.iter_fields(node):
            if name not in _WITHOUT_MEANING and not (name in _BLOCKS and isinstance(value, list)):
                yield from _words(value, parameters)
    elif isinstance(node, list):
        for item in node:
            yield from _words(item, parameters)
    elif node is not None:
        yield hex(node) if isinstance(node, int) else ascii(node)


def _digest(text: str) -> int:
    return zlib.crc32(text.encode()) & _DIGEST_BITS
