"""How a function of a typed language is declared."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

TypeKind = Literal[
    "void", "bool", "int", "float", "char", "string", "array", "list", "set", "map", "other"
]  # fmt: skip


class Type(Struct, frozen=True, omit_defaults=True):
    kind: TypeKind
    name: str
    """As the language writes it."""
    items: tuple[Type, ...] = ()
    """What it holds: one type, or for a map two."""
    code: str = ""
    """The `struct` module's, for a number."""
    length: int | None = None
    """In C, for an array that lies within another, and isn't pointed to. 0 if that varies."""


class Signature(Struct, frozen=True, omit_defaults=True):
    name: str
    returns: Type
    parameters: tuple[Type, ...]
    text: str
    """As the language writes it."""
    file: str = ""
    line: int = 0
    owner: str = ""
    """Its class."""
    needs_an_object: bool = False
