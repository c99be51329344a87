"""The other solutions that an author keeps beside the reference: right ones, and known mistakes with their hints."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from dataclasses import dataclass

from grader.analysis.scopes import is_main_guard
from grader.judge.answer_key import solution_files
from grader.model import LabBundle, Mistake, Run

_HINT = re.compile(r"(?im)^# *hint: *(.*(?:\n#   .*)*)\n?")
_INHERIT = re.compile(r"(?m)^from reference import \*.*$")


@dataclass(frozen=True)
class Example:
    name: str
    files: dict[str, bytes]
    hint: str = ""

    def as_mistake(self, run: Run) -> Mistake:
        return Mistake(
            self.name,
            self.hint,
            {test: o.signature for test, o in run.outcomes.items() if o.signature},
        )


def examples(bundle: LabBundle, folder: str) -> list[Example]:
    """Each file in the folder stands for the lab's first Python file. A subfolder may stand for several."""
    reference, found = solution_files(bundle), dict[str, tuple[dict[str, bytes], list[str]]]()
    main = next(name for name in bundle.files if name.endswith(".py"))
    for path, content in bundle.reference.items():
        if path.startswith(f"{folder}/") and path.endswith(".py"):
            name, _, file = path.removeprefix(f"{folder}/").partition("/")
            files, hints = found.setdefault(name.removesuffix(".py"), (dict(reference), []))
            text = content.decode()
            hints += [" ".join(hint.replace("\n#", " ").split()) for hint in _HINT.findall(text)]
            files[file or main] = _inherit(
                _HINT.sub("", text), reference.get(file or main, b"").decode()
            ).encode()
    return [Example(name, files, " ".join(hints)) for name, (files, hints) in found.items()]


def starter(exam_files: tuple[str, ...], lab_files: dict[str, bytes]) -> Example | None:
    files = {
        name.removeprefix("starter/"): content
        for name, content in lab_files.items()
        if name.startswith("starter/")
    }
    return Example("starter", files) if files.keys() & set(exam_files) else None


def _inherit(text: str, reference: str) -> str:
    """Replace `from reference import *` with the reference's text, less the definitions that are given anew."""
    if not (line := _INHERIT.search(text)):
        return text
    lines, guard = reference.split("\n"), []
    with suppress(SyntaxError):
        own = {getattr(node, "name", None) for node in ast.parse(text).body} - {None}
        for node in reversed(ast.parse(reference).body):
            span = slice(
                min(n.lineno for n in [node, *getattr(node, "decorator_list", [])]) - 1,
                node.end_lineno,
            )
            if is_main_guard(node):
                guard, lines[span] = lines[span], []
            elif getattr(node, "name", None) in own:
                del lines[span]
    return "\n".join([text[: line.start()] + "\n".join(lines) + text[line.end() :], *guard])
