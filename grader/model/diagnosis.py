"""Where a submission's mistakes probably are, and what happened in a failing call."""

from __future__ import annotations

from msgspec import Struct


class Suspect(Struct, frozen=True, omit_defaults=True):
    file: str
    line: int
    place: str
    """As the student would look for it, such as "line 7"."""
    source: str
    topic: str
    """The kind of thing to look at there."""


class Fix(Struct, frozen=True, omit_defaults=True):
    """A small change with which some failing tests pass, and no others fail."""

    function: str
    tests: tuple[str, ...]
    suspects: tuple[Suspect, ...] = ()
    """None, if it could as well be on too many lines."""
    are_alternatives: bool = False
    """Either suspect would do. Otherwise it takes a change on each."""
    changes: int = 1
    is_public: bool = False
    """A public test shows the mistake, so its student may be told."""
    diff: str = ""
    summary: str = ""
    """As in "wrote < for <=". This and the diff are for staff."""


class Step(Struct, frozen=True, omit_defaults=True):
    """One line that ran, and the variables that it changed."""

    file: str
    line: int
    call: int
    """The position of the call that it is in."""
    changes: dict[str, str] = {}


class TracedCall(Struct, frozen=True, omit_defaults=True):
    text: str
    depth: int
    result: str = ""
    """Empty if it never came back."""
    is_wrong: bool = False
    """The reference answers it differently, and none of the calls that it made."""


class Trace(Struct, frozen=True, omit_defaults=True):
    calls: tuple[TracedCall, ...]
    steps: tuple[Step, ...]
    never_ran: tuple[tuple[str, int], ...] = ()
    is_cut_short: bool = False
    is_recursive: bool = False


class Diagnosis(Struct, frozen=True, omit_defaults=True):
    fixes: tuple[Fix, ...] = ()
    mended: dict[str, str] = {}
    """Each changed file's whole text, if with those it passes every test. For staff."""
    is_complete: bool = False
    unwritten: tuple[str, ...] = ()
    trace: Trace | None = None
    """Of the smallest public call that fails."""

    @property
    def suspects(self) -> list[Suspect]:
        return [suspect for fix in self.fixes for suspect in fix.suspects]
