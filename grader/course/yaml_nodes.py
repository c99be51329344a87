"""YAML read with its positions. Every scalar stays text until the schema asks for a type, so `no` or `1.10` as a
name is never turned into something else."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NoReturn

import yaml

from grader.errors import UserError, suggestion
from grader.formats.text import decode_text, shorten

MAX_BYTES = 2**20
MAX_DEPTH = 40
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FLAGS = dict.fromkeys(("true", "yes", "on", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "n", "0"), False
)


@dataclass(frozen=True)
class Node:
    raw: yaml.Node
    path: Path
    key: str

    @property
    def line(self) -> int:
        return int(self.raw.start_mark.line) + 1

    def place(self, offset: int = 0) -> str:
        return f"{self.path}, line {self.line + offset}"

    def fail(self, message: str, offset: int = 0) -> NoReturn:
        raise UserError(f"{self.place(offset)}: {message}")

    @property
    def is_text(self) -> bool:
        return isinstance(self.raw, yaml.ScalarNode)

    @property
    def is_block(self) -> bool:
        return getattr(self.raw, "style", "") in ("|", ">")

    @property
    def is_empty(self) -> bool:
        return (
            isinstance(self.raw, yaml.ScalarNode)
            and not self.raw.style
            and self.raw.value in ("", "~", "null")
        )

    def text(self) -> str:
        if not self.is_text:
            self.fail(
                f"'{self.key}' must be text. If the text holds a colon or a bracket, put it in quotes."
            )
        return str(self.raw.value)

    def flag(self) -> bool:
        if (word := self.text().strip().lower()) not in _FLAGS:
            self.fail(f"'{self.key}' must be true or false, not '{word}'.")
        return _FLAGS[word]

    def number(self, least: float = 0, most: float = 10**6, *, unit: str = "") -> Fraction:
        text = self.text().strip().removesuffix(unit).strip()
        text = re.sub(r"^(\d+),(\d\d?)$", r"\1.\2", text)
        if (
            not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?|\d+/[1-9]\d*", text)
            or len(text) > 40
        ):
            self.fail(
                f"'{self.key}' must be a plain number such as 10 or 2.5, not '{shorten(text, 40)}'."
            )
        if not least <= (value := Fraction(text)) <= most:
            self.fail(f"'{self.key}' must be between {least:g} and {most:,.0f}, not {text}.")
        return value

    def whole(self, least: int = 0, most: int = 10**6) -> int:
        if (value := self.number(least, most)).denominator != 1:
            self.fail(f"'{self.key}' must be a whole number, not {self.text()}.")
        return int(value)

    def choice(self, choices: Collection[str]) -> str:
        if (word := self.text().strip().lower()) not in choices:
            self.fail(f"'{self.key}' can't be '{word}'. {suggestion(word, choices)}")
        return word

    def items(self) -> list[Node]:
        """The entries of a list. A lone value counts as a list of one."""
        if isinstance(self.raw, yaml.SequenceNode):
            return [
                node
                for item in self.raw.value
                if not (node := Node(item, self.path, self.key)).is_empty
            ]
        return [self]

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text().strip() for item in self.items())

    def mapping(self, keys: Collection[str] | None = None, *, _depth: int = 0) -> dict[str, Node]:
        """The entries that have a value. With `keys`, any other key is a mistake."""
        if not isinstance(self.raw, yaml.MappingNode) or _depth > 3:
            example = f", such as '{next(iter(keys))}: ...'" if keys else ""
            self.fail(
                f"{self.key} must be 'key: value' lines{example}. Check the indentation, and the space after ':'."
            )
        found: dict[str, Node] = {}
        inherited: dict[str, Node] = {}
        for raw_key, raw_value in self.raw.value:
            label = Node(raw_key, self.path, "a key")
            key = label.text().strip()
            if key == "<<":
                for source in Node(raw_value, self.path, key).items()[:10]:
                    inherited = source.mapping(keys, _depth=_depth + 1) | inherited
                continue
            if keys is not None and (key := re.sub(r"[- ]", "_", key.lower())) not in keys:
                label.fail(
                    f"'{shorten(label.text(), 60)}' is not a key of {self.key}. {suggestion(key, keys)}"
                )
            if key in found:
                label.fail(f"'{key}' is given twice, first on line {found[key].line}. Keep one.")
            found[key] = Node(raw_value, self.path, key)
        return {key: node for key, node in (inherited | found).items() if not node.is_empty}


def read_document(path: Path) -> Node | None:
    """None if the file holds nothing."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(
                f"{path} is larger than 1 MB. Move long tests or data to files of their own."
            )
        text = decode_text(path.read_bytes())
    except OSError as error:
        raise UserError(f"{path} can't be read: {error.strerror}.") from None
    text = re.sub(
        r"(?m)^[ \t\xa0]+|(?<=[:-])[\t\xa0]+", lambda gap: gap[0].replace("\xa0", " "), text
    )
    # YAML forbids tabs as indentation, and editors differ on their width.
    readings = [text, *(_expand_indents(text, width) for width in (2, 4, 8))]
    first_error = None
    for reading in readings if "\t" in text else readings[:1]:
        try:
            return _compose(reading, path)
        except yaml.YAMLError as error:
            first_error = first_error or error
    raise UserError(_explain(first_error, text, path))


def _expand_indents(text: str, width: int) -> str:
    return re.sub(r"(?m)^[ \t-]+|(?<=:)\t", lambda gap: gap[0].expandtabs(width), text)


def _compose(text: str, path: Path) -> Node | None:
    depth = 0
    for event in yaml.parse(text, _LOADER):  # Composing recurses, and would overflow the stack.
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(
            event, yaml.CollectionEndEvent
        )
        if depth > MAX_DEPTH:
            raise UserError(
                f"{path}: nested more than {MAX_DEPTH} levels deep. Check the brackets."
            )
    nodes = [Node(raw, path, path.name) for raw in yaml.compose_all(text, _LOADER)]
    nodes = [node for node in nodes if not node.is_empty]
    if len(nodes) > 1:
        nodes[1].fail("a second YAML document starts here. Remove the '---' line.")
    return nodes[0] if nodes else None


def _explain(error: yaml.YAMLError | None, text: str, path: Path) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        number = text.encode()[: getattr(error, "position", 0)].count(b"\n") + 1
        return f"{path}, line {number}: this holds a character that YAML doesn't allow. Save it as plain text."
    lines = text.split("\n")
    number = min(error.problem_mark.line, len(lines) - 1)
    began = error.context_mark.line if error.context_mark else number
    if (
        "flow" in (error.context or "")
        or "quoted" in (error.context or "")
        or "simple key" in (error.context or "")
    ):
        number = began
    line = lines[number]
    if re.match(r" *\t", line):
        fix = "It is indented with a tab. Use spaces."
    elif re.search(r"[“”‘’]", line):
        fix = "It has curly quotes. Use straight ones."
    elif re.search(r"\w\(", line):
        fix = "YAML misreads calls that hold , : [ or #. Write 'calls: |' and put one call on each line below it."
    else:
        fix = "Check the indentation and the brackets, and put text that holds a colon in quotes."
    return f"{path}, line {number + 1}: this isn't valid YAML ({error.problem}). {fix}\n    {shorten(line.strip(), 70)}"
