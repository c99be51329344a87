"""What an author writes."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from fractions import Fraction
from typing import Literal

from msgspec import Struct

from .codec import digest


class Limits(Struct, frozen=True):
    cpu_seconds: float = 2
    wall_seconds: float | None = None
    memory_mb: int = 512
    output_kb: int = 1024


class LateStep(Struct, frozen=True):
    """Being up to `within` late costs `percent` of the maximum."""

    within: timedelta
    percent: Fraction


class Lateness(Struct, frozen=True):
    percent_per_day: Fraction = Fraction(0)
    max_days: int | None = None
    grace_minutes: float = 0
    steps: tuple[LateStep, ...] = ()
    """Shortest first, and in place of `percent_per_day`. Later than the last costs everything."""


class Check(Struct, frozen=True, omit_defaults=True):
    """One entry of a rubric, with all that bears on its outcome and nothing else.

    It stands for one or more tests.
    """

    kind: Literal["call", "generate", "pytest", "doctest", "rule"]
    text: str
    """As the author wrote it: the call, the pytest id, what has the doctests, or the rule."""
    hidden: bool = False
    compare: tuple[str, ...] = ()
    tolerance: float = 1e-9
    stand_ins: tuple[str, ...] = ()
    """Helpers that the reference supplies when a failed test is tried again."""
    picture: str = ""
    """The function in the reference's checks.py that draws a call."""
    examples: int = 0
    """How many inputs a `generate` line draws."""
    subject: str = ""
    """What a rule is about, such as a function or a file."""
    forbidden: bool = False
    """Whether a rule forbids its text, or else requires it."""

    @property
    def id(self) -> str:
        """From the fields that are set, so that ids in stores and kits survive a new field."""
        usual = Check(self.kind, "")
        chosen = {
            name: getattr(self, name)
            for name in self.__struct_fields__
            if getattr(self, name) != getattr(usual, name)
        }
        return digest([self.kind, chosen])[:12]


class Part(Struct, frozen=True):
    name: str
    points: Fraction
    checks: tuple[Check, ...] = ()
    manual: bool = False
    bonus: bool = False
    all_or_nothing: bool = False
    requires: tuple[str, ...] = ()
    hint: str = ""


class LabBundle(Struct, frozen=True):
    """All that a judge needs, on any machine.

    Points, part names, hints and dates are no part of it, so changing them regrades nobody.
    """

    lab: str
    files: tuple[str, ...]
    """The names of those that a student hands in."""
    checks: tuple[Check, ...]
    staff_files: Mapping[str, bytes]
    """From the lab's folder under assignments/."""
    reference: Mapping[str, bytes]
    """From its folder under reference/, with the known mistakes. A kit has none."""
    provided: tuple[str, ...] = ()
    """The staff's files that are laid beside each submission, in place of the student's own."""
    setup: str = ""
    strict: bool = False
    limits: Limits = Limits()
    drawn: Mapping[str, tuple[str, ...]] = {}
    """The calls that each `generate` check stands for, by its id."""
    kit: tuple[str, ...] = ()
    """The staff's files that students get, though nothing imports them."""
