"""What code is made of, once names, comments, layout and the order of its pieces are set aside."""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise
from zlib import crc32

from grader.analysis.salvage import salvage
from grader.analysis.scopes import Names

Place = tuple[str, int, int]
"""A file, and a first and last line."""
Features = dict[int, list[Place]]

_MOST_BYTES = 200_000
_MOST_USES = 12
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_IGNORED = (
    "ctx",
    "annotation",
    "returns",
    "type_comment",
    "kind",
    "name",
    "arg",
    "asname",
    "type_params",
)


def _hash(*parts: object) -> int:
    return crc32(repr(parts).encode(errors="replace"))


def features_of(files: Mapping[str, bytes]) -> Features:
    found: Features = {}
    for name, content in files.items():
        if name.endswith(".py"):
            text = content[:_MOST_BYTES].decode(errors="replace")
            tree, syntax_problems = salvage(text, name)
            try:
                for feature, first, last in [
                    *_Reader(tree).read(),
                    *(_lines(text) if syntax_problems else ()),
                ]:
                    found.setdefault(feature, []).append((name, first, last))
            except RecursionError:
                continue
    return found


def _lines(text: str) -> Iterator[tuple[int, int, int]]:
    """For code that doesn't parse: each line without its names."""
    for number, line in enumerate(text.split("\n"), 1):
        words = re.findall(r"\w+|[^\w\s]", line.partition("#")[0])
        if len(words) > 2:
            yield (
                _hash([w if not w.isidentifier() or keyword.iskeyword(w) else "" for w in words]),
                number,
                number,
            )


class _Reader:
    def __init__(self, tree: ast.Module) -> None:
        self._tree, self._names = tree, Names(tree)
        self._found: list[tuple[int, int, int]] = []
        self._uses: dict[tuple[object, str], list[tuple[int, int]]] = {}
        self._mentions: list[tuple[object, str]] = []

    def read(self) -> list[tuple[int, int, int]]:
        self._block(self._tree.body, 0, "")
        # Which statements share a variable says much about code, and survives both renaming and reordering.
        for uses in self._uses.values():
            for (one, line), (other, other_line) in combinations(uses[:_MOST_USES], 2):
                self._found += [
                    (_hash("share", *sorted((one, other))), n, n) for n in (line, other_line)
                ]
        return self._found

    def _block(
        self, statements: list[ast.AST] | list[ast.stmt], parent: int, role: str
    ) -> list[int]:
        wholes, heads = [], []
        for node in statements:
            if isinstance(node, ast.Pass) or (
                isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            ):
                continue
            first = getattr(node, "lineno", 0)
            blocks = {name: getattr(node, name) for name in _BLOCKS if getattr(node, name, None)}
            last = first if blocks else getattr(node, "end_lineno", first)
            self._mentions = []
            head = self._shape(node, first, skip=_BLOCKS)
            for position, variable in enumerate(self._mentions):
                self._uses.setdefault(variable, []).append((_hash(head, position), first))
            inner = [
                (name, sorted(self._block(block, head, name))) for name, block in blocks.items()
            ]
            wholes.append(_hash(head, inner))
            heads.append((head, first, last))
            self._found += [
                (feature, first, last) for feature in (head, _hash(parent, role, head), wholes[-1])
            ]
        for (one, first, _), (other, line, last) in pairwise(heads) if parent else ():
            self._found += [
                (_hash("beside", *sorted((one, other))), *span)
                for span in ((first, first), (line, last))
            ]
        return wholes

    def _shape(self, node: object, line: int, skip: tuple[str, ...] = ()) -> int:
        if isinstance(node, list):
            return _hash([self._shape(item, line) for item in node])
        if not isinstance(node, ast.AST):
            return _hash(node)
        if isinstance(node, ast.arg):
            self._mentions.append((self._names.scope_of[node], node.arg))
        if isinstance(node, ast.Name):
            if (home := self._names.home(node)) is None and hasattr(builtins, node.id):
                return _hash(node.id)
            self._mentions.append((home, node.id))
            return 0
        if isinstance(node, ast.Attribute) and not any(
            hasattr(kind, node.attr) for kind in (str, list, dict, set)
        ):
            return _hash("attribute", self._shape(node.value, line))
        if isinstance(node, ast.Global | ast.Nonlocal):
            return _hash(type(node).__name__)
        parts = [
            self._shape(value, line)
            for name, value in ast.iter_fields(node)
            if name not in (*_IGNORED, *skip)
        ]
        shape = _hash(type(node).__name__, parts)
        if isinstance(node, ast.expr) and not isinstance(node, ast.Constant):
            self._found.append((shape, node.lineno, node.lineno))
        return shape
