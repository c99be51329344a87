"""A working lab from a solution: a starter from its signatures, and first calls that it is seen to answer."""

from __future__ import annotations

import ast
import doctest
import itertools
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grader.analysis.salvage import salvage
from grader.analysis.scopes import Definition, Names
from grader.course import Course
from grader.errors import UserError
from grader.formats.text import decode_text
from grader.model import LabBundle
from grader.sandbox.host.scratch import write_files

from .input_search import answerable

_SAMPLES: dict[str, tuple[str, ...]] = {
    "int": ("0", "1", "2", "5", "-3", "12"),
    "str": ('""', '"a"', '"level"', '"Hello, World"', '"to be or not to be"', '"abc"'),
    "list": ("[]", "[4]", "[3, 1, 2]", "[5, -2, 5, 0]", "[1, 2, 3, 4, 5]", "[2, 2]"),
    "list[str]": ("[]", '["a"]', '["pear", "fig", "apple"]', '["to", "be", "to"]'),
    "float": ("0.0", "1.5", "-2.25", "100.0"),
    "dict": ("{}", '{"a": 1}', '{"a": 2, "b": 1}'),
    "list[list": ("[[1]]", "[[1, 2], [3, 4]]", "[[0, 0, 0], [0, 1, 0], [0, 0, 0]]"),
    "bool": ("True", "False"),
    "tuple": ("()", "(1,)", "(3, 1, 2)"),
    "set": ("set()", "{1}", "{1, 2, 3}"),
}
_BY_NAME = (
    ("list[str]", r"words|names|lines|strings"), ("str", r"^s\d?$|str|text|word|name|sentence|char|letter|line"),
    ("list[list", r"grid|board|matrix"), ("list", r"l(i)?st|items|seq|arr|values|numbers|nums|xs|data"),
    ("dict", r"dict|table|counts|mapping"),
)  # fmt: skip
_MOST_GUESSES = 40
_KEPT_DECORATORS = re.compile(
    r"property|\w+\.setter|staticmethod|classmethod|(dataclasses\.)?dataclass.*"
)


def new_lab(course: Course, name: str, solution: Path) -> tuple[list[str], list[str]]:
    """Write the lab. Gives the files written, and the parts for which no call was found."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UserError(f"'{name}' can't be a lab's name. Use letters, digits, _ and -.")
    for folder in (course.root / "assignments" / name, course.root / "reference" / name):
        if folder.exists():
            raise UserError(f"{folder} exists already. Choose another name.")
    text = decode_text(solution.read_bytes())
    tree, syntax_problems = salvage(text, solution.name)
    for syntax_problem in syntax_problems:
        raise UserError(f"{solution}, line {syntax_problem.line}: {syntax_problem.cause}")
    public = [
        node
        for node in tree.body
        if isinstance(node, Definition) and node.name[0] != "_" and node.name != "main"
    ]
    if not public:
        raise UserError(
            f"{solution} defines no function to test. For a whole program, copy the bundled lab 'maze'."
        )
    file = f"{re.sub(r'[^A-Za-z0-9_]', '_', solution.stem)}.py"
    calls = _find_calls(LabBundle(name, (file,), (), {}, {file: text.encode()}), tree, public)
    title = name.replace("_", " ").capitalize()
    files = {
        f"assignments/{name}/assignment.yaml": _assignment(title, file, calls),
        f"assignments/{name}/README.md": _handout(title, name, file, public),
        f"assignments/{name}/starter/{file}": _starter(tree, public),
        f"reference/{name}/{file}": text,
    }
    write_files(
        course.root, {path: content.encode() for path, content in files.items()}, as_owner=False
    )
    return list(files), [function for function, found in calls.items() if not found]


def _find_calls(
    bundle: LabBundle, tree: ast.Module, public: list[Definition]
) -> dict[str, list[str]]:
    """The author's own examples, and those of one guess at the parameters' types: the first that mostly works."""
    own = {node.name: list(_own_examples(tree, node)) for node in public}
    guesses = {
        node.name: list(_guesses(node)) if isinstance(node, ast.FunctionDef) else []
        for node in public
    }
    calls = {name: _answered(bundle, examples) for name, examples in own.items()}
    for name, groups in guesses.items():
        for start, end in ((0, 1), (1, _MOST_GUESSES)) if len(calls[name]) < 3 else ():
            works = set(_answered(bundle, [call for group in groups[start:end] for call in group]))
            if good := [
                group
                for group in groups[start:end]
                if 2 * len(works.intersection(group)) >= len(group)
            ]:
                calls[name] = list(
                    dict.fromkeys([*calls[name], *(call for call in good[0] if call in works)])
                )
                break
    return calls


def _answered(bundle: LabBundle, calls: list[str]) -> list[str]:
    return [answer.call for answer in answerable(bundle, dict.fromkeys(calls))[0]] if calls else []


def _own_examples(tree: ast.Module, node: Definition) -> Iterator[str]:
    """Calls in the docstring's examples, and in the code that tries the solution out."""
    trials: list[ast.AST] = [
        s for s in tree.body if not isinstance(s, Definition) or s.name == "main"
    ]
    with suppress(SyntaxError, ValueError):
        trials += [
            ast.parse(e.source)
            for e in doctest.DocTestParser().get_examples(ast.get_docstring(node) or "")
        ]
    for call in (inner for trial in trials for inner in ast.walk(trial)):
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == node.name:
            yield ast.unparse(call)


def _guesses(node: ast.FunctionDef) -> Iterator[list[str]]:
    parameters = [*node.args.posonlyargs, *node.args.args]
    required = parameters[: len(parameters) - len(node.args.defaults)]
    choices = [_likely_types(parameter) for parameter in required]
    ranked = itertools.islice(itertools.product(*(range(len(kinds)) for kinds in choices)), 10_000)
    for picks in sorted(ranked, key=sum)[:_MOST_GUESSES]:
        pools = [_SAMPLES[kinds[pick]] for kinds, pick in zip(choices, picks, strict=True)]
        rows = [
            [pool[(row + 2 * n) % len(pool)] for n, pool in enumerate(pools)] for row in range(6)
        ]
        yield list(dict.fromkeys(f"{node.name}({', '.join(row)})" for row in rows))


def _likely_types(parameter: ast.arg) -> list[str]:
    annotation = ast.unparse(parameter.annotation).lower() if parameter.annotation else ""
    stated = sorted(
        (kind for kind in _SAMPLES if annotation.startswith(kind)), key=len, reverse=True
    )
    named = [kind for kind, pattern in _BY_NAME if re.search(pattern, parameter.arg.lower())]
    return stated[:1] or list(dict.fromkeys([*named, *_SAMPLES]))


def _assignment(title: str, file: str, calls: dict[str, list[str]]) -> str:
    lines = [f"title: {title}", f"files: [{file}]", "rubric:"]
    for name, found in calls.items():
        lines += [f"  - name: {name}", "    points: 10"]
        lines += (
            ["    calls: |", *(f"      {call}" for call in found)]
            if found
            else ["    manual: true  # until it has calls or tests"]
        )
    return "\n".join(lines) + "\n"


def _handout(title: str, name: str, file: str, public: list[Definition]) -> str:
    sections = [
        f"## `{node.name}{f'({ast.unparse(node.args)})' if isinstance(node, ast.FunctionDef) else ''}`\n\n"
        f"{ast.get_docstring(node) or ''}".strip()
        for node in public
    ]
    return "\n\n".join(
        [
            f"# {title}",
            f"Write these in `{file}`.",
            *sections,
            f"Check your work with `grader check {name}`.\n",
        ]
    )


def _starter(tree: ast.Module, public: list[Definition]) -> str:
    """Signatures and docstrings, and only those imports and constants that the signatures need."""
    stubs = "\n\n\n".join(map(_stub, public)) + "\n"
    needed = {node.id for node in ast.walk(ast.parse(stubs)) if isinstance(node, ast.Name)}
    names, simple = (
        Names(tree),
        [s for s in tree.body if isinstance(s, ast.Import | ast.ImportFrom | ast.Assign)],
    )
    head = [
        ast.unparse(statement)
        for statement in simple
        if names.bound_by(statement) & {*needed, "annotations"}
    ]
    return "\n".join([*head, "\n"] if head else []) + stubs


def _stub(node: Definition) -> str:
    body = (
        [f'"""{doc}{chr(10) * (chr(10) in doc)}"""']
        if (doc := _escaped(ast.get_docstring(node) or ""))
        else []
    )
    if isinstance(node, ast.ClassDef):
        header = f"class {node.name}" + (
            f"({', '.join(map(ast.unparse, node.bases))})" if node.bases else ""
        )
        body += [ast.unparse(member) for member in node.body if isinstance(member, ast.AnnAssign)]
        body += [
            _stub(m)
            for m in node.body
            if isinstance(m, Definition) and not re.match(r"_(?!_)", m.name)
        ]
    else:
        header = (
            "async " * isinstance(node, ast.AsyncFunctionDef)
            + f"def {node.name}({ast.unparse(node.args)})"
        )
        header += f" -> {ast.unparse(node.returns)}" if node.returns else ""
    decorators = [
        f"@{text}\n"
        for text in map(ast.unparse, node.decorator_list)
        if _KEPT_DECORATORS.fullmatch(text)
    ]
    return f"{''.join(decorators)}{header}:\n" + textwrap.indent(
        "\n\n".join(body or ["pass"]), "    "
    )


def _escaped(docstring: str) -> str:
    return re.sub(r'"(?=""|\Z)', r'\\"', docstring.replace("\\", "\\\\"))
