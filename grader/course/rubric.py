"""The `rubric` of an assignment.yaml, as parts and their checks."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from grader.errors import suggestion
from grader.model import Check, Part

from .yaml_nodes import Node

_TESTS = ("calls", "generate", "tests", "doctests")
_KEYS = (
    "name", "points", *_TESTS, "hidden", "rules", "hint", "manual", "bonus", "all_or_nothing", "requires", "stand_ins",
    "compare", "tolerance", "picture", "examples",
)  # fmt: skip
_DEFAULT_EXAMPLES = 100
_USE_A_BLOCK = (
    "YAML splits or misreads an unquoted call that holds , : or #. "
    "Write '{key}: |' and put one call on each line below it."
)


class RubricReader:
    def __init__(self) -> None:
        self.places: dict[str, str] = {}
        self._files: dict[str, tuple[bool, Node]] = {}

    def read(self, rubric: Node) -> tuple[Part, ...]:
        entries = [
            (node, Node(node.raw, node.path, "a part").mapping(_KEYS)) for node in rubric.items()
        ]
        parts: dict[str, Part] = {}
        for node, keys in entries:
            part = self._part(node, keys)
            if part.name in parts:
                keys["name"].fail(f"two parts are named '{part.name}'. Give each its own name.")
            parts[part.name] = part
        if not parts:
            rubric.fail("the rubric is empty. Add a part with a name, points and calls.")
        for (_, keys), part in zip(entries, parts.values(), strict=True):
            for name in part.requires:
                if name not in parts:
                    keys["requires"].fail(
                        f"there is no part named '{name}'. {suggestion(name, parts)}"
                    )
            if part.name in prerequisites(part, parts):
                keys["requires"].fail(
                    f"'{part.name}' requires itself, directly or through another part. Remove one."
                )
        return tuple(parts.values())

    def _part(self, node: Node, keys: dict[str, Node]) -> Part:
        for needed in ("name", "points"):
            if needed not in keys:
                node.fail(f"this part has no '{needed}'. Add a line '{needed}: ...'.")
        name = keys["name"].text().strip()
        checks = [*self._checks(keys, keys, hidden=False)]
        if "hidden" in keys:
            checks += self._checks(keys["hidden"].mapping(_TESTS), keys, hidden=True)
        if "rules" in keys:
            checks += self._rules(keys["rules"])
        flags = {
            flag: keys[flag].flag()
            for flag in ("manual", "bonus", "all_or_nothing")
            if flag in keys
        }
        if flags.get("manual") and checks:
            keys["manual"].fail(f"'{name}' is manual and has tests. Split it into two parts.")
        if not flags.get("manual") and not checks:
            node.fail(
                f"'{name}' tests nothing. Give it 'calls', 'tests' or 'rules', or add 'manual: true'."
            )
        return Part(
            name,
            keys["points"].number(),
            tuple(checks),
            requires=keys["requires"].texts() if "requires" in keys else (),
            hint=keys["hint"].text().strip() if "hint" in keys else "",
            **flags,
        )

    def _checks(
        self, keys: dict[str, Node], part: dict[str, Node], *, hidden: bool
    ) -> Iterator[Check]:
        common: dict[str, Any] = {
            "hidden": hidden,
            "stand_ins": part["stand_ins"].texts() if "stand_ins" in part else (),
        }
        for_calls = dict(common)
        if "compare" in part:
            words = {
                item.choice(("result", "output", "arguments")) for item in part["compare"].items()
            }
            for_calls["compare"] = tuple(sorted(words))
        if "tolerance" in part:
            for_calls["tolerance"] = float(part["tolerance"].number())
        if "picture" in part:
            for_calls["picture"] = part["picture"].text().strip()
        examples = part["examples"].whole(1, 10_000) if "examples" in part else _DEFAULT_EXAMPLES
        for text, place in _calls(keys.get("calls")):
            yield self._at(place, Check("call", text, **for_calls))
        for text, place in _calls(keys.get("generate")):
            yield self._at(place, Check("generate", text, examples=examples, **for_calls))
        for item in keys["tests"].items() if "tests" in keys else ():
            for text in item.text().strip().split("\n"):
                yield self._at(
                    item.place(),
                    Check("pytest", self._node_id(item, text.strip(), hidden), **common),
                )
        for item in keys["doctests"].items() if "doctests" in keys else ():
            yield self._at(item.place(), Check("doctest", item.text().strip(), **common))

    def _node_id(self, item: Node, text: str, hidden: bool) -> str:
        file, colons, rest = text.partition("::")
        file = file.replace("\\", "/").removeprefix("./")
        was_hidden, first = self._files.setdefault(file, (hidden, item))
        if was_hidden != hidden:
            item.fail(
                f"{file} is both public and hidden (see line {first.line}). Students get a public file whole, "
                "so move the hidden tests to a file of their own."
            )
        return file + colons + rest

    def _rules(self, rules: Node) -> Iterator[Check]:
        for subject, node in rules.mapping().items():
            for verb, words in node.mapping(("require", "forbid")).items():
                for item in words.items():
                    text = " ".join(item.text().split())
                    yield self._at(
                        item.place(),
                        Check("rule", text, subject=subject, forbidden=verb == "forbid"),
                    )

    def _at(self, place: str, check: Check) -> Check:
        self.places.setdefault(check.id, place)
        return check


def prerequisites(part: Part, parts: dict[str, Part]) -> list[str]:
    found, pending = [], list(part.requires)
    while pending:
        if (name := pending.pop(0)) not in found and name in parts:
            found.append(name)
            pending += parts[name].requires
    return found


def _calls(node: Node | None) -> Iterator[tuple[str, str]]:
    """Each test's text and place. Statements that share a line are one test."""
    for item in node.items() if node else ():
        in_list = not (node and node.is_text)
        if not item.is_text:
            item.fail(f"this entry isn't a call. {_USE_A_BLOCK.format(key=item.key)}")
        source, first = item.text().strip(" "), int(item.is_block)
        statements = parse_python(
            item, source, _USE_A_BLOCK if in_list or not item.is_block else ""
        )
        lines = source.split("\n")
        for number, group in groupby(statements, key=lambda statement: statement.lineno):
            *_, last = group
            if not isinstance(last, ast.Expr) or isinstance(last.value, ast.Constant):
                advice = (
                    _USE_A_BLOCK.format(key=item.key)
                    if in_list
                    else "Shared names belong under 'setup'."
                )
                item.fail(
                    f"'{lines[number - 1].strip()}' is not a call. {advice}", first + number - 1
                )
            whole = lines[number - 1 : last.end_lineno]
            whole[-1] = whole[-1].encode()[: last.end_col_offset].decode()
            yield "\n".join(whole), item.place(first + number - 1)


def parse_python(node: Node, source: str, advice: str = "") -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except SyntaxError as error:
        if any(quote in (error.text or "") for quote in "“”‘’"):
            advice = "It has curly quotes. Use straight ones."
        offset = (error.lineno or 1) - 1 + node.is_block
        shown = (error.text or source).strip()[:70]
        node.fail(
            f"'{shown}' isn't valid Python ({error.msg}). {advice.format(key=node.key) or 'Correct it.'}",
            offset,
        )
    except (ValueError, RecursionError, MemoryError):
        node.fail("this is nested too deeply, or isn't text. Simplify it.")
