"""A working lab from a solution: a rubric with first calls, a handout and a starter."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from pathlib import Path

from grader.analysis.salvage import salvage
from grader.analysis.scopes import Definition
from grader.course import Course
from grader.errors import UserError
from grader.formats.text import decode_text
from grader.model import LabBundle
from grader.sandbox.host.scratch import write_files

from .first_calls import first_calls
from .stubs import starter_text


@dataclass(frozen=True)
class NewLab:
    files: list[str]
    """What was written, relative to the course."""
    untested: list[str]
    """The parts for which no call was found. They are marked by hand."""


def new_lab(course: Course, name: str, solution: Path) -> NewLab:
    """Write the lab into the course. Nothing is overwritten."""
    _check_name(course, name)
    text = decode_text(solution.read_bytes())
    tree = _parse(text, solution)
    public = _public_definitions(tree, solution)
    file = re.sub(r"[^A-Za-z0-9_]", "_", solution.stem) + ".py"
    bundle = LabBundle(
        lab=name,
        files=(file,),
        checks=(),
        staff_files={},
        reference={file: text.encode()},
    )
    calls = first_calls(bundle, tree, public)
    title = name.replace("_", " ").capitalize()
    texts = {
        f"assignments/{name}/assignment.yaml": _assignment(title, file, calls),
        f"assignments/{name}/README.md": _handout(title, name, file, public),
        f"assignments/{name}/starter/{file}": starter_text(tree, public),
        f"reference/{name}/{file}": text,
    }
    files = {path: content.encode() for path, content in texts.items()}
    write_files(course.root, files, as_owner=False)
    return NewLab(list(files), untested=[part for part, found in calls.items() if not found])


def _check_name(course: Course, name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UserError(f"'{name}' can't be a lab's name. Use letters, digits, _ and -.")
    for folder in (course.root / "assignments" / name, course.root / "reference" / name):
        if folder.exists():
            raise UserError(f"{folder} exists already. Choose another name.")


def _parse(text: str, solution: Path) -> ast.Module:
    tree, problems = salvage(text, solution.name)
    if problems:
        raise UserError(f"{solution}, line {problems[0].line}: {problems[0].cause}")
    return tree


def _public_definitions(tree: ast.Module, solution: Path) -> list[Definition]:
    public = [
        node
        for node in tree.body
        if isinstance(node, Definition) and not node.name.startswith("_") and node.name != "main"
    ]
    if not public:
        raise UserError(
            f"{solution} defines no function to test. "
            "For a whole program, copy the bundled lab 'maze'."
        )
    return public


def _assignment(title: str, file: str, calls: dict[str, list[str]]) -> str:
    lines = [f"title: {title}", f"files: [{file}]", "rubric:"]
    for name, found in calls.items():
        lines += [f"  - name: {name}", "    points: 10"]
        if found:
            lines.append("    calls: |")
            lines += [f"      {call}" for call in found]
        else:
            lines.append("    manual: true  # until it has calls or tests")
    return "\n".join(lines) + "\n"


def _handout(title: str, name: str, file: str, public: list[Definition]) -> str:
    paragraphs = [
        f"# {title}",
        f"Write these in `{file}`.",
        *map(_section, public),
        f"Check your work with `grader check {name}`.",
    ]
    return "\n\n".join(paragraphs) + "\n"


def _section(node: Definition) -> str:
    heading = node.name
    if isinstance(node, ast.FunctionDef):
        heading += f"({ast.unparse(node.args)})"
    docstring = ast.get_docstring(node) or ""
    return f"## `{heading}`\n\n{docstring}".strip()
