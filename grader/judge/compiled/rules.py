"""`rules`, read from the text: here it doesn't matter whether the code ran."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename

from grader.analysis.constructs import WORDS
from grader.errors import nearest, suggestion
from grader.formats.text import decode_text
from grader.judge.feedback.outcomes import failed
from grader.judge.kinds.interface import BrokenCheck
from grader.languages.braces.lexing import opening_comments
from grader.languages.braces.outline import CONSTRUCTS, Definition, Outline, Use
from grader.model import Check, Failure, Outcome

from .building import Build

_PHRASES = {
    "recursion": "use recursion",
    "header": "start with a comment",
    "loop": "use a loop",
    "for": "use a for loop",
    "while": "use a while loop",
    "if": "use an if",
    **{word: f"use {word}" for word in CONSTRUCTS - {"loop", "for", "while", "if"}},
}
_IMPORT = re.compile(r"#?(import|include) *[<\"]?([\w./]+?)(?:\.\*)?[>\"]?")
_NAME = re.compile(r"[A-Za-z_]\w*(\.\w+)*")


def rule_name(check: Check) -> str:
    phrase = _PHRASES.get(check.text) or (
        check.text if _IMPORT.fullmatch(check.text) else f"use {check.text}"
    )
    return f"{check.subject} {'must not' if check.forbidden else 'must'} {phrase}"


class Rules:
    def __init__(self, build: Build) -> None:
        self._build = build

    @cached_property
    def _outline(self) -> Outline:
        build = self._build
        return Outline(build.language.grammar(), build.mending.sources, build.toolchain)

    def validate(self, check: Check) -> None:
        """On the reference. Raises BrokenCheck."""
        own = [each.name for each in self._outline.definitions]
        files, word = self._build.bundle.files, check.text
        for name in (check.subject, *check.allowed):
            if name not in files and name.rpartition(".")[2] not in own:
                advice = suggestion(name, [*own, *files])
                raise BrokenCheck(
                    check, f"'{name}' is no function or file of the reference. {advice}"
                )
        is_mistyped = (
            word not in own
            and nearest(word, _PHRASES, cutoff=0.85)
            and word.lower().startswith(tuple(_PHRASES))
        )
        is_a_name = (
            _NAME.fullmatch(word)
            and word not in (*WORDS, "docstring", "import")
            and not is_mistyped
        )
        if word not in _PHRASES and not _IMPORT.fullmatch(word) and not is_a_name:
            raise BrokenCheck(
                check,
                f"a rule on {self._build.language.name} can't say '{word}'. "
                f"It can name a function, 'import NAME', or one of: {', '.join(sorted(_PHRASES))}.",
            )

    def judge(self, check: Check) -> Outcome:
        build, name = self._build, rule_name(check)
        if check.text == "header":
            is_met = self._has_header(check.subject) != check.forbidden
            return (
                Outcome()
                if is_met
                else failed("rule", Failure(f"{name}, with a word of your own."))
            )
        if build.fatal:
            return build.fatal
        roots = self._roots(check.subject)
        reach = self._outline.reach(roots, check.allowed)
        found = next(self._uses(check, reach), None)
        if found and check.forbidden:
            return self._at(f"{name}, and this line does.", found.file, found.line)
        if found:
            return Outcome()
        # It may be in what didn't compile.
        helpers = [] if check.forbidden else [each.name for each in reach]
        for unread in [check.subject.rpartition(".")[2], *helpers]:
            if unread in build.mending.broken:
                return build.syntax_failure(build.mending.broken[unread])
        if not roots:
            return failed("missing", Failure(f"Your code has no {check.subject} to check."))
        if check.forbidden:
            return Outcome()
        return self._at(
            f"{name}, itself or through a helper, and it doesn't.", roots[0].file, roots[0].line
        )

    def _at(self, cause: str, file: str, line: int) -> Outcome:
        return failed("rule", self._build.placed(Failure(cause), [(file, line)]), sameness=cause)

    def _roots(self, subject: str) -> list[Definition]:
        provided = self._build.bundle.provided
        own = [each for each in self._outline.definitions if each.file not in provided]
        return [
            each for each in own if subject in (each.file, each.name, f"{each.owner}.{each.name}")
        ]

    def _uses(self, check: Check, reach: list[Definition]) -> Iterator[Use]:
        outline, word = self._outline, check.text
        own = [each for each in reach if each.file not in self._build.bundle.provided]
        uses = [(each, use) for each in own for use in each.uses]
        if imported := _IMPORT.fullmatch(word):
            yield from self._imports(imported[2], own)
        elif word == "recursion":
            for holder, use in uses:
                if any(
                    each is holder for each in outline.reach(outline.callees(use), check.allowed)
                ):
                    yield use
        elif word in CONSTRUCTS:
            yield from (use for _, use in uses if use.word == word and not use.is_call)
        else:
            yield from (use for _, use in uses if use.is_call and self._calls(use, word))

    def _calls(self, use: Use, dotted: str) -> bool:
        """A student's own `sort` is no `Arrays.sort`."""
        *owners, name = dotted.split(".")
        if use.word != name or not owners:
            return use.word == name
        if use.receiver:
            return use.receiver.endswith(owners[-1])
        statics = (f"{owners[-1]}.{name}", f"{owners[-1]}.*")
        return not self._outline.callees(use) and any(
            each.word.endswith(statics) for each in self._outline.imports
        )

    def _imports(self, name: str, reach: list[Definition]) -> Iterator[Use]:
        """With a wildcard, or with no import at all, a class counts where it is used."""
        files = {each.file for each in reach}
        for each in self._outline.imports:
            if each.file in files and f"{each.word}.".startswith(
                (f"{name}.", f"{basename(name)}.")
            ):
                yield each
        simple = name.rpartition(".")[2]
        for use in (use for each in reach for use in each.uses):
            is_of_the_class = simple[:1].isupper() and simple in (use.receiver, use.word)
            is_in_full = f"{use.word}.".startswith(f"import {name}.")
            if is_in_full or (is_of_the_class and not self._outline.callees(use)):
                yield use

    def _has_header(self, subject: str) -> bool:
        bundle = self._build.bundle
        file = subject if subject in bundle.files else bundle.graded_files[0]
        starter = decode_text(bundle.staff_files.get(f"starter/{file}", b""))
        theirs, given = (
            set(re.findall(r"\w+", opening_comments(text).casefold()))
            for text in (self._build.written.get(file, ""), starter)
        )
        return bool(theirs - given)
