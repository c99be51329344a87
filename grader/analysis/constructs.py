"""The words that rules take, and how each is recognised in a tree."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Callable

from .reach import Loop
from .scopes import Comprehension, Definition, Names

Recogniser = Callable[[ast.AST, Names], bool]
TYPES: dict[str, type] = {
    kind.__name__: kind for kind in (list, str, dict, set, tuple, int, float, bytes)
}
_DISPLAYS: dict[type, str] = {
    ast.List: "list", ast.ListComp: "list", ast.Set: "set", ast.SetComp: "set", ast.Dict: "dict", ast.DictComp: "dict",
    ast.Tuple: "tuple", ast.JoinedStr: "str",
}  # fmt: skip
_MADE_BY = {**{name: name for name in TYPES}, "sorted": "list", "frozenset": "set"}
_MADE_BY_METHOD = {"split": "list", "splitlines": "list"} | dict.fromkeys(
    ("join", "replace", "lower", "strip"), "str"
)
_OPERATORS = {
    "**": ast.Pow,
    "*": ast.Mult,
    "/": ast.Div,
    "//": ast.FloorDiv,
    "%": ast.Mod,
    "+": ast.Add,
    "-": ast.Sub,
}


def evident_type(node: ast.AST, names: Names, hops: int = 0) -> str | None:
    """A built-in type's name, or "own" for the student's classes and modules, if the text makes it plain."""
    if hops > 4:
        return None
    if isinstance(node, ast.Constant):
        return type(node.value).__name__
    if isinstance(node, ast.Name):
        found = {
            evident_type(value, names, hops + 1)
            for value in names.values(node)
            if value is not node
        }
        known = found - {None}
        return known.pop() if len(known) == 1 else None
    if isinstance(node, ast.alias | Definition) or (
        isinstance(node, ast.arg) and node.arg == "self"
    ):
        return "own"
    if isinstance(node, ast.Attribute) and node.attr.startswith("ascii_"):
        return "str"
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        if any(isinstance(value, ast.ClassDef) for value in names.values(node.func)):
            return "own"
        return None if names.home(node.func) else _MADE_BY.get(node.func.id)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        copies = node.func.attr == "copy" and not node.args
        return (
            evident_type(node.func.value, names, hops + 1)
            if copies
            else _MADE_BY_METHOD.get(node.func.attr)
        )
    if _is_slice(node):
        return evident_type(node.value, names, hops + 1)  # type: ignore[attr-defined]
    return (
        evident_type(node.left, names, hops + 1)
        if isinstance(node, ast.BinOp)
        else _DISPLAYS.get(type(node))
    )


def _is_slice(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)


def _may_be_list(node: ast.AST, names: Names) -> bool:
    return evident_type(node, names) in ("list", None)


def _called_method(node: ast.AST, *methods: str) -> ast.expr | None:
    """The receiver, if the node calls one of the methods."""
    is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
    return node.func.value if is_method and node.func.attr in methods else None  # type: ignore[attr-defined]


def _builds_list(node: ast.AST, names: Names) -> bool:
    makes = isinstance(node, ast.List | ast.ListComp | ast.Call) and not isinstance(
        getattr(node, "ctx", 0), ast.Store
    )
    unpacks = isinstance(node, ast.Assign) and any(
        isinstance(n, ast.Starred) for n in ast.walk(node.targets[0])
    )
    return unpacks or (makes and evident_type(node, names) == "list")


def _removes_from_list(node: ast.AST, names: Names) -> bool:
    if receiver := _called_method(node, "remove", "pop", "__delitem__"):
        return _may_be_list(receiver, names)
    if isinstance(node, ast.Delete):
        return any(
            isinstance(target, ast.Subscript) and _may_be_list(target.value, names)
            for target in node.targets
        )
    if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Subscript):
        return ast.unparse(node.value) in ("[]", "()", "''", "None") and _may_be_list(
            target.value, names
        )
    # The rest make a new list without the item.
    if isinstance(node, ast.ListComp):
        return bool(node.generators[0].ifs) and _may_be_list(node.generators[0].iter, names)
    if isinstance(node, ast.BinOp):
        return _is_slice(node.left) and _is_slice(node.right) and _may_be_list(node, names)
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "list" and node.args:
        return getattr(getattr(node.args[0], "func", None), "id", "") == "filter" or (
            isinstance(node.args[0], ast.GeneratorExp) and bool(node.args[0].generators[0].ifs)
        )
    if isinstance(node, ast.For) and _may_be_list(node.iter, names):
        inner = list(ast.walk(node))
        skips = any(isinstance(part, ast.NotEq | ast.Continue) for part in inner)
        keeps = any(
            _called_method(part, "append") and _mentions(part, node.target) for part in inner
        )
        return skips and keeps
    return False


def _mentions(tree: ast.AST, target: ast.AST) -> bool:
    text = ast.unparse(target)
    return any(
        isinstance(node, type(target)) and ast.unparse(node) == text for node in ast.walk(tree)
    )


def _accumulates(node: ast.AST, names: Names) -> bool:
    if isinstance(node, ast.AugAssign | ast.Assign):
        counts = isinstance(getattr(getattr(node.value, "right", node.value), "value", None), int)
        adds = isinstance(node.value, ast.BinOp) and isinstance(node.value.op, ast.Add)
        grows = adds or isinstance(node, ast.AugAssign) or _mentions(node.value, node.targets[0])
        return grows and not counts
    return _called_method(node, "append", "extend", "insert", "add", "write") is not None


def _is(*kinds: type) -> Recogniser:
    return lambda node, _: isinstance(node, kinds)


def _operator(kind: type) -> Recogniser:
    return lambda node, _: isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, kind)


LOOPS: dict[str, tuple[str, Recogniser]] = {
    "loop": ("a loop", lambda node, _: isinstance(node, Loop)),
    "for": ("a for loop", lambda node, _: isinstance(node, ast.For | Comprehension)),
    "for statement": ("a for statement", _is(ast.For)),
    "while": ("a while loop", _is(ast.While)),
    "comprehension": ("a comprehension", lambda node, _: isinstance(node, Comprehension)),
}
WORDS: dict[str, tuple[str, Recogniser]] = {
    **{word: (f"use {noun}", recogniser) for word, (noun, recogniser) in LOOPS.items()},
    **{
        symbol: (f"use the {symbol} operator", _operator(kind))
        for symbol, kind in _OPERATORS.items()
    },
    "list building": ("build a list", _builds_list),
    "list removal": ("remove from a list", _removes_from_list),
    "accumulation": ("build up a result", _accumulates),
    "slicing": ("use a slice", lambda node, _: _is_slice(node) and isinstance(node.ctx, ast.Load)),  # type: ignore[attr-defined]
    "if": ("use an if", _is(ast.If, ast.IfExp)),
    "try": ("use try", _is(ast.Try)),
    "with": ("use with", _is(ast.With)),
    "break": ("use break", _is(ast.Break)),
    "continue": ("use continue", _is(ast.Continue)),
    "global": ("use global", _is(ast.Global)),
    "lambda": ("use a lambda", _is(ast.Lambda)),
    "yield": ("use yield", _is(ast.Yield, ast.YieldFrom)),
}


def _dotted(node: ast.AST, names: Names) -> list[str]:
    """What an expression names, from the top: `math.pow`, `builtins.sorted`."""
    if isinstance(node, ast.Attribute):
        return [f"{base}.{node.attr}" for base in _dotted(node.value, names)]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        if names.home(node):
            return [
                names.imported(value)
                for value in names.values(node)
                if isinstance(value, ast.alias)
            ]
        if node.id == "__builtins__":
            return ["builtins"]
        starred = [
            m
            for m in names.star_imports
            if not hasattr(builtins, node.id) or hasattr(sys.modules.get(m), node.id)
        ]
        return [f"{module}.{node.id}" for module in starred] + [f"builtins.{node.id}"] * hasattr(
            builtins, node.id
        )
    texts = (
        [a.value for a in getattr(node, "args", ()) if isinstance(getattr(a, "value", None), str)]
        if isinstance(node, ast.Call)
        else []
    )
    if isinstance(node, ast.Call) and texts:
        function = _dotted(node.func, names)
        if {"builtins.__import__", "importlib.import_module"} & set(function):
            return texts[:1]
        if "builtins.getattr" in function:
            return [f"{base}.{texts[0]}" for base in _dotted(node.args[0], names) or ["?"]]
    return []


def importing(module: str) -> Recogniser:
    def recognise(node: ast.AST, names: Names) -> bool:
        if isinstance(node, ast.Import | ast.ImportFrom):
            found = [
                a.name if isinstance(node, ast.Import) else names.imported(a) for a in node.names
            ]
        else:
            found = [
                name for name in _dotted(node, names) if not name.startswith(("builtins.", "?"))
            ]
        return any(module in ("", name) or name.startswith(f"{module}.") for name in found)

    return recognise


def naming(word: str, *, forbidden: bool) -> Recogniser:
    """A built-in (`sorted`), a type's method (`list.sort`), a module's function (`math.pow`), or a helper."""
    owner, _, name = word.rpartition(".")
    is_builtin = not owner and hasattr(builtins, name)

    def recognise(node: ast.AST, names: Names) -> bool:
        holder = names.parent.get(node)
        if not forbidden and not isinstance(holder, ast.Call | ast.keyword):
            return False
        if {word, f"builtins.{word}", *([f"?.{name}"] if owner in TYPES else [])} & set(
            _dotted(node, names)
        ):
            return True
        if (
            isinstance(node, ast.Name)
            and isinstance(node.ctx, ast.Load)
            and not owner
            and not (is_builtin and forbidden)
        ):
            is_function = any(
                isinstance(value, Definition | ast.Lambda) for value in names.values(node)
            )
            if is_function:
                return node.id == name and not (
                    forbidden and any(hasattr(kind, name) for kind in TYPES.values())
                )
            return any(found.endswith(f".{name}") for found in _dotted(node, names))
        if (
            not isinstance(node, ast.Attribute)
            or node.attr != name
            or is_builtin
            or owner not in ("", *TYPES)
        ):
            return False
        if not owner and not any(hasattr(kind, name) for kind in TYPES.values()):
            return True
        kind = evident_type(node.value, names)
        if (
            kind is None
        ):  # With a method of that name in the file, an unknown receiver may be the student's own.
            return not (forbidden and _defines_method(name, names))
        return kind == owner or (not owner and (kind in TYPES or not forbidden))

    return recognise


def _defines_method(name: str, names: Names) -> bool:
    return any(
        isinstance(s.node, ast.ClassDef) and name in s.bindings
        for s in set(names.scope_of.values())
    )
