"""C, with gcc."""

from __future__ import annotations

import re
from posixpath import basename
from typing import Any

from grader.languages.braces.functions import functions
from grader.languages.braces.lexing import includes, without_prose
from grader.languages.braces.outline import Grammar
from grader.languages.braces.showing import show
from grader.languages.interface import Language, Sources, Toolchain, Workshop
from grader.model.lab import Building
from grader.model.signatures import Type

_WHOLE_NUMBERS = ("bool", "int", "char")


class CLanguage(Language):
    name = "C"
    endings: tuple[str, ...] = (".c",)
    has = frozenset({"calls", "rules", "mutants", "flags", "sanitizers"})
    how_to_exit = "In main, return {code};"
    debian_packages: tuple[str, ...] = ("gcc",)
    programs = ("gcc", "objcopy", "addr2line")
    libraries = ("elftools",)
    trap = "extern void grader_trap(int); grader_trap({number}); __builtin_unreachable();"

    def toolchain(self, workshop: Workshop, building: Building) -> Toolchain:
        from .calling import GccWithCalls

        return GccWithCalls(workshop, building, "gcc", self.endings)

    def grammar(self) -> Grammar:
        return Grammar("tree_sitter_c", ("function_definition",))

    def declared(self, text: str) -> set[str]:
        own = [each for each in functions(text) if "static" not in text[each.start : each.body]]
        return {each.name for each in own}

    def mentioned(self, text: str) -> set[str]:
        return set(re.findall(r"\b(\w+)\s*\(", without_prose(text)))

    def included(self, text: str, others: Sources) -> dict[str, str]:
        """Windows ignores a name's case, and a platform may have numbered it."""
        by_essence = {_essence(name): content for name, content in others.items()}
        names = [
            name
            for name in includes(text)
            if re.fullmatch(r"(\w[\w -]{0,50}/){0,5}\w[\w. -]{0,99}", name)
        ]
        found = {name: others.get(name) or by_essence.get(_essence(name)) for name in names}
        return {name: content for name, content in found.items() if content is not None}

    def show(self, value: Any, of_type: Type) -> str:
        return show(value, of_type, "NULL")

    def show_argument(self, value: Any, of_type: Type) -> str:
        if isinstance(value, str) and of_type.kind == "array":
            return self.show(value.rstrip("\0"), of_type)
        if not isinstance(value, list):
            return self.show(value, of_type)
        inner, brackets = of_type.items[0], "[]"
        while inner.length is not None:
            inner, brackets = inner.items[0], f"{brackets}[{inner.length or ''}]"
        return f"({inner.name.removeprefix('const ')}{brackets}){self.show(value, of_type)}"

    def accepts(self, wanted: Type, given: Type) -> bool:
        """Beginners are taught to use an int for a bool, and the library uses one for a char."""
        are_whole = wanted.kind in _WHOLE_NUMBERS and given.kind in _WHOLE_NUMBERS
        return are_whole or super().accepts(wanted, given)


def _essence(name: str) -> str:
    return re.sub(r"(-\d+| ?\(\d+\))(?=\.\w+$)", "", basename(name)).casefold()


LANGUAGE = CLanguage()
