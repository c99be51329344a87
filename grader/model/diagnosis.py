"""Where a submission's mistakes probably are, and what happened in a failing call."""

from __future__ import annotations

from msgspec import Struct


class CodeLine(Struct, frozen=True):
    file: str
    line: int
    place: str
    """As the student would look for it, such as "line 7"."""
    source: str


class Suspect(CodeLine, frozen=True):
    topic: str
    """The kind of thing to look at there."""
    is_public: bool
    """A public test needs this change, so its student may be told."""


class Fix(Struct, frozen=True, omit_defaults=True):
    """A small change with which some failing tests pass, and no others fail."""

    function: str
    tests: tuple[str, ...]
    suspects: tuple[Suspect, ...] = ()
    """None, if it could as well be on too many lines."""
    are_alternatives: bool = False
    """Either suspect would do. Otherwise it takes a change on each."""
    changes: int = 1
    diff: str = ""
    summaries: tuple[str, ...] = ()
    """As in "wrote `<` for `<=`". These and the diff are for staff."""

    @property
    def summary(self) -> str:
        return ", and ".join(self.summaries)


class Step(Struct, frozen=True, array_like=True):
    """One line that ran, and the variables that it changed."""

    line: int
    """A position in the trace's `lines`."""
    call: int
    """And in its `calls`."""
    changes: dict[str, str]


class TracedCall(Struct, frozen=True, omit_defaults=True):
    name: str
    arguments: dict[str, str]
    depth: int
    result: str = ""
    """Empty if it never came back."""
    is_wrong: bool = False
    """The reference answers it differently, and none of the calls that it made."""


class Trace(Struct, frozen=True, omit_defaults=True):
    call: str
    """As the test makes it."""
    calls: tuple[TracedCall, ...]
    steps: tuple[Step, ...]
    lines: tuple[CodeLine, ...]
    never_ran: tuple[CodeLine, ...] = ()
    is_cut_short: bool = False
    recursive: tuple[str, ...] = ()
    """The functions that were called inside themselves."""


class Diagnosis(Struct, frozen=True, omit_defaults=True):
    fixes: tuple[Fix, ...] = ()
    mended: dict[str, str] = {}
    """Each changed file's whole text, if with those it gives every right answer. For staff."""
    passes_public: bool = False
    """With the fixes, every public test passes."""
    is_complete: bool = False
    """And so does every other."""
    unwritten: tuple[str, ...] = ()
    """The functions that failing public tests call, and that are still stubs."""
    trace: Trace | None = None
    """Of the smallest public call that fails."""
    is_only_for_staff: bool = False

    @property
    def suspects(self) -> list[Suspect]:
        return [suspect for fix in self.fixes for suspect in fix.suspects]

    @property
    def is_one_edit_away(self) -> bool:
        return self.is_complete and sum(fix.changes for fix in self.fixes) == 1
