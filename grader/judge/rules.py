"""Rules on how code is written. The evidence comes from the source; the trace can only withhold credit."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from grader.errors import suggestion
from grader.model import Check, Failure, Outcome

from .constructs import LOOPS, TYPES, WORDS, Recogniser, importing, naming
from .explain import failed, missing_name
from .reach import Loop, Reach, Step, on_cycles
from .scopes import Definition, Function
from .source import Source, Unit

_WHOLE = {"recursion": "use recursion", "header": "start with a comment or docstring", "docstring": "have a docstring"}


@dataclass(frozen=True)
class _Pattern:
    phrase: str
    recognise: Recogniser
    inside: Recogniser | None = None

    def find(self, reach: Reach) -> Iterator[Step]:
        for step in reach.steps:
            repeated = self.inside is None or any(self.inside(loop.node, loop.unit.names) for loop in step.loops)
            if repeated and self.recognise(step.node, step.unit.names):
                yield step


class Rule:
    def __init__(self, check: Check, helpers: Collection[str] | None = None) -> None:
        """Raises ValueError for words that mean nothing. Names are checked if the reference's `helpers` are given."""
        self.check = check
        self._patterns: list[_Pattern] = []
        if check.text not in _WHOLE:
            self._patterns = [_pattern(text, check.forbidden, helpers) for text in check.text.split(" after ", 1)]
        phrase = _WHOLE.get(check.text) or ", after you ".join(pattern.phrase for pattern in self._patterns)
        self.name = f"{check.subject} must {'not ' * check.forbidden}{phrase}"


def _pattern(text: str, forbidden: bool, helpers: Collection[str] | None) -> _Pattern:
    word, _, loop = text.partition(" in ")
    if loop and loop not in LOOPS:
        raise ValueError(f"'in' must be followed by a kind of loop, not '{loop}'. {suggestion(loop, LOOPS)}")
    if word in WORDS:
        phrase, recognise = WORDS[word]
    elif found := re.fullmatch(r"import(?: ([\w.]+))?", word):
        phrase, recognise = f"use the {found[1]} module" if found[1] else "import anything", importing(found[1] or "")
    elif _is_known_name(word, helpers):
        phrase, recognise = f"use {word}", naming(word, forbidden=forbidden)
    else:
        choices = [*_WHOLE, *WORDS, *(helpers or ()), *dir(builtins)]
        raise ValueError(f"'{word}' is no rule word, built-in, method or helper. {suggestion(word, choices)}")
    return (
        _Pattern(f"{phrase} inside {LOOPS[loop][0]}", recognise, LOOPS[loop][1])
        if loop
        else _Pattern(phrase, recognise)
    )


def _is_known_name(word: str, helpers: Collection[str] | None) -> bool:
    owner, _, name = word.rpartition(".")
    if not all(part.isidentifier() for part in word.split(".")):
        return False
    if owner in TYPES:
        return hasattr(TYPES[owner], name)
    if owner in sys.stdlib_module_names and owner in sys.modules:
        return hasattr(sys.modules[owner], name)
    is_method = any(hasattr(kind, name) for kind in TYPES.values())
    return bool(owner) or helpers is None or word in helpers or hasattr(builtins, word) or is_method


class Inspection:
    """The rules applied to one submission. Making it plants the probes, so it comes before compiling."""

    def __init__(self, rules: Collection[Rule], source: Source, starter: Callable[[str], bytes]) -> None:
        self._source, self._starter = source, starter
        self._reaches = {subject: Reach(source, subject) for subject in {rule.check.subject for rule in rules}}
        self._found: dict[Rule, list[list[Step]]] = {}
        for rule in rules:
            reach = self._reaches[rule.check.subject]
            found = [list(pattern.find(reach)) for pattern in rule._patterns]
            if rule.check.text == "recursion":
                found = [[u.step for u in on_cycles([u for u in reach.uses if u.certain or not rule.check.forbidden])]]
            self._found[rule] = found
            for step in () if rule.check.forbidden else (step for steps in found for step in steps):
                if witness := _witness(step):
                    source.probes.setdefault(witness, len(source.probes))

    def judge(self, rule: Rule, ran: Collection[int]) -> Outcome:
        check, reach = rule.check, self._reaches[rule.check.subject]
        if all(isinstance(root, Function) and "__halt__(" in ast.unparse(root) for _, root in reach.roots):
            return missing_name(check.subject, self._source)
        unit, root = reach.roots[0]
        if check.text in ("header", "docstring"):
            has = self._has_header(unit) if check.text == "header" else _has_docstring(root)
            is_bare = check.text == "header" and not has and unit.text.lstrip().startswith(("#", '"', "'"))
            cause = f"{rule.name}." + " The one there has no word of your own yet." * is_bare
            return Outcome() if has != check.forbidden else failed("rule", Failure(cause))

        def did_run(step: Step) -> bool:
            witness = _witness(step)
            return witness is None or self._source.probes.get(witness) in ran

        written = self._evidence(rule, lambda step: True)
        if check.forbidden:
            if isinstance(root, ast.Module) and not root.body:
                return failed("rule", Failure(f"{unit.file} has no code to check."))
            return _at(written[0], f"{rule.name}, and this line does.") if written else Outcome()
        if self._evidence(rule, did_run):
            return Outcome()
        if written:
            return _at(written[0], f"{rule.name}. This line would do, but it never ran during the tests.")
        return _at(Step(root, unit, 0, ()), f"{rule.name}, itself or through a helper, and it doesn't.")

    def _evidence(self, rule: Rule, counts: Callable[[Step], bool]) -> list[Step]:
        found, *earlier = [[step for step in steps if counts(step)] for steps in self._found[rule]]
        if rule.check.text == "recursion":
            uses = self._reaches[rule.check.subject].uses
            return [use.step for use in on_cycles([use for use in uses if any(use.step is step for step in found)])]
        if earlier:
            first = min((step.position for step in earlier[0]), default=sys.maxsize)
            return [step for step in found if (step.loops or [step])[0].position > first]
        return found

    def _has_header(self, unit: Unit) -> bool:
        return bool(_header_words(unit) - _header_words(Unit(unit.file, self._starter(unit.file))))


def _witness(step: Step) -> ast.AST | None:
    """The node whose running shows that this one did its work: for a loop, its body."""
    node = step.node
    if isinstance(node, Loop):
        return (
            node.body[0] if isinstance(node, ast.stmt) else node.value if isinstance(node, ast.DictComp) else node.elt
        )
    is_declaration = isinstance(node, ast.Global) or getattr(node, "module", "") == "__future__"
    holder = step.unit.names.parent.get(node)
    in_pattern = any(isinstance(n, ast.pattern) for n in (holder, step.unit.names.parent.get(holder or node)))
    return None if is_declaration or in_pattern else node


def _at(step: Step, cause: str) -> Outcome:
    line = getattr(step.node, "lineno", 0)
    return failed(
        "rule",
        Failure(cause, file=step.unit.file if line else "", line=line, source=step.unit.line(line)),
        sameness=cause,
    )


def _has_docstring(root: ast.AST) -> bool:
    if isinstance(root, ast.Module):
        functions = [node for node in root.body if isinstance(node, Function)]
        return bool(functions) and all(map(_has_docstring, functions))
    return isinstance(root, Definition) and bool((ast.get_docstring(root) or "").strip())


def _header_words(unit: Unit) -> set[str]:
    """The words in comments and strings above the first real code."""
    imports: set[int] = set()
    end = min([len(unit.lines), *(slip.line - 1 for slip in unit.slips)])
    for statement in unit.tree.body:
        is_string = isinstance(getattr(getattr(statement, "value", None), "value", None), str)
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imports.update(range(statement.lineno - 1, statement.end_lineno or 0))
        elif not (is_string and (isinstance(statement, ast.Expr) or "__author" in unit.line(statement.lineno))):
            end = min(end, statement.lineno - 1)
            break
    lines = [
        line for n, line in enumerate(unit.lines[:end]) if n not in imports and not re.match(r"#!|#.*coding[:=]", line)
    ]
    return set(re.findall(r"[^\W\d_]{2,}", " ".join(lines).lower()))
