"""A new lab's starter: the solution with its bodies taken out."""

from __future__ import annotations

import ast
import re
import textwrap

from grader.analysis.scopes import Definition, Names

_KEPT_DECORATORS = re.compile(
    r"property|\w+\.setter|staticmethod|classmethod|(dataclasses\.)?dataclass.*"
)
_PRIVATE_NAME = re.compile(r"_(?!_)")
# A quote that would end a docstring early.
_CLOSING_QUOTE = re.compile(r'"(?=""|\Z)')


def starter_text(tree: ast.Module, public: list[Definition]) -> str:
    """Signatures and docstrings, and only those imports and constants that the signatures need."""
    stubs = "\n\n\n".join(map(_stub, public)) + "\n"
    needed = {node.id for node in ast.walk(ast.parse(stubs)) if isinstance(node, ast.Name)}
    needed.add("annotations")  # From __future__.
    names = Names(tree)
    head = [
        ast.unparse(statement)
        for statement in tree.body
        if isinstance(statement, ast.Import | ast.ImportFrom | ast.Assign)
        and names.bound_by(statement) & needed
    ]
    if not head:
        return stubs
    return "\n".join(head) + "\n\n" + stubs


def _stub(node: Definition) -> str:
    decorators = map(ast.unparse, node.decorator_list)
    lines = [f"@{text}" for text in decorators if _KEPT_DECORATORS.fullmatch(text)]
    lines.append(f"{_header(node)}:")
    body = []
    if docstring := ast.get_docstring(node):
        body.append(_quoted(docstring))
    if isinstance(node, ast.ClassDef):
        body += _members(node)
    lines.append(textwrap.indent("\n\n".join(body) or "pass", "    "))
    return "\n".join(lines)


def _header(node: Definition) -> str:
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(map(ast.unparse, node.bases))
        return f"class {node.name}({bases})" if bases else f"class {node.name}"
    keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    return f"{keyword} {node.name}({ast.unparse(node.args)}){returns}"


def _members(node: ast.ClassDef) -> list[str]:
    fields = [ast.unparse(member) for member in node.body if isinstance(member, ast.AnnAssign)]
    methods = [
        _stub(member)
        for member in node.body
        if isinstance(member, Definition) and not _PRIVATE_NAME.match(member.name)
    ]
    return fields + methods


def _quoted(docstring: str) -> str:
    text = _CLOSING_QUOTE.sub(r'\\"', docstring.replace("\\", "\\\\"))
    if "\n" in text:
        text += "\n"
    return f'"""{text}"""'
