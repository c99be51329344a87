"""The records that pass between stages."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from fractions import Fraction
from hashlib import sha256
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

ENGINE_REVISION = 2
"""Part of every outcome's key. Raise it when a change could alter an outcome."""

Status = Literal["graded", "missing", "needs_review", "grader_error", "pending", "excused"]


def digest(value: Any) -> str:
    return sha256(msgspec.json.encode(value, enc_hook=str, order="deterministic")).hexdigest()[:32]


# What an author writes


class Limits(Struct, frozen=True):
    cpu_seconds: float = 2
    wall_seconds: float | None = None
    memory_mb: int = 512
    output_kb: int = 1024


class Lateness(Struct, frozen=True):
    percent_per_day: Fraction = Fraction(0)
    max_days: int | None = None
    grace_minutes: float = 0


class Check(Struct, frozen=True, omit_defaults=True):
    """One entry of a rubric, with all that bears on its outcome and nothing else. It stands for one or more tests."""

    kind: Literal["call", "generate", "pytest", "doctest", "rule"]
    text: str
    hidden: bool = False
    compare: tuple[str, ...] = ()
    tolerance: float = 1e-9
    stand_ins: tuple[str, ...] = ()
    picture: str = ""
    examples: int = 0
    subject: str = ""
    forbidden: bool = False

    @property
    def id(self) -> str:
        """From the fields that are set, so that ids in stores and kits survive a new field."""
        usual = Check(self.kind, "")
        chosen = {
            name: getattr(self, name) for name in self.__struct_fields__ if getattr(self, name) != getattr(usual, name)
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


class Exam(Struct, frozen=True):
    """All that a judge needs, on any machine. Points, part names, hints and dates are no part of it."""

    lab: str
    files: tuple[str, ...]
    checks: tuple[Check, ...]
    staff_files: Mapping[str, bytes]
    reference: Mapping[str, bytes]
    provided: tuple[str, ...] = ()
    setup: str = ""
    strict: bool = False
    limits: Limits = Limits()
    drawn: Mapping[str, tuple[str, ...]] = {}


# What a student hands in


class Student(Struct, frozen=True):
    id: str
    name: str | None = None
    platform_id: str | None = None
    aliases: tuple[str, ...] = ()
    """Other ids that mean this person: a login, an email address, a registrar's number."""
    platform: str = ""
    group: str = ""
    known_as: tuple[str, ...] = ()
    """The ids under which work was handed in that has been matched to this person."""
    was_listed: bool = False
    """On an earlier roster, and so a person in their own right, whatever namesakes they have."""
    doubt: str = ""
    """Why this can't be matched to the roster, if it can't."""


class Submission(Struct, frozen=True):
    """One attempt. `files` is what gets graded, under the lab's names and in UTF-8; `originals` is what came in."""

    student: Student
    files: Mapping[str, bytes] = {}
    originals: Mapping[str, bytes] = {}
    notes: tuple[str, ...] = ()
    problem: Literal["missing", "needs_review"] | None = None
    submitted: datetime | None = None
    marked_late: bool = False
    group: str = ""
    source: str = ""
    """Its name in the download, which some platforms need back with the feedback."""
    refused: bool = False
    """It couldn't be unpacked, so `originals` is only a part of it."""
    sequence: int = 0
    """Canvas gives no times, but its file numbers rise, which orders a student's attempts."""


# What the judge finds


class Failure(Struct, frozen=True, omit_defaults=True):
    cause: str
    call: str = ""
    expected: str = ""
    actual: str = ""
    differs_at: int | None = None
    """The column of `actual` at which it first differs from `expected`."""
    file: str = ""
    line: int = 0
    source: str = ""
    picture: str = ""
    output: str = ""
    place: str = ""
    """Where `line` is in a notebook, such as "cell 3, line 2"."""


class Outcome(Struct, frozen=True, omit_defaults=True):
    word: str = "passed"
    credit: Fraction = Fraction(1)
    failure: Failure | None = None
    stood_in: tuple[str, ...] = ()
    signature: str = ""
    """The same for two submissions that fail this test in the same way."""


class Test(Struct, frozen=True, omit_defaults=True):
    __test__ = False

    id: str
    name: str
    check: str
    hidden: bool = False
    rule: bool = False
    weight: Fraction = Fraction(1)
    number: str = ""
    visibility: str = ""


class Run(Struct, frozen=True):
    """What the judge found for one submission. A run with an `error` is the grader's failure, and has no outcomes."""

    outcomes: dict[str, Outcome] = {}
    notes: tuple[str, ...] = ()
    compiles: bool = True
    protections: tuple[str, ...] = ()
    error: str = ""


class Mistake(Struct, frozen=True):
    """A known wrong solution: its hint, and the signature of each test that it fails."""

    name: str
    hint: str
    signatures: dict[str, str] = {}
    work: str = ""


class Plan(Struct, frozen=True):
    """The tests that the run on the reference fixed, and the rubric as it stood then."""

    parts: tuple[Part, ...]
    tests: tuple[Test, ...]
    mistakes: tuple[Mistake, ...] = ()


# What people see


class TestResult(Struct):
    __test__ = False

    test: Test
    outcome: Outcome

    @property
    def size(self) -> tuple[bool, bool, int]:
        """Orders failures so that the easiest to follow comes first."""
        return self.test.rule, self.test.hidden, len(self.outcome.failure.call) if self.outcome.failure else 0


class PartResult(Struct):
    name: str
    score: Fraction | None
    max_score: Fraction
    tests: list[TestResult] = field(default_factory=list)
    bonus: bool = False
    manual: bool = False
    hint: str = ""
    mistake: Mistake | None = None
    mark: Decision | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        if self.mark or not self.tests:
            return self.score is not None and self.score >= self.max_score
        return all(result.outcome.word in ("passed", "not_checked") for result in self.tests)


class Adjustment(Struct, frozen=True):
    kind: str
    points: Fraction
    reason: str


class Decision(Struct, frozen=True):
    """What a person decided about a student. A later decision of the same kind and part replaces it."""

    kind: Literal["mark", "comment", "extension", "excuse", "settle"]
    student: str
    part: str = ""
    value: str = ""
    """Empty if the decision is withdrawn."""
    reason: str = ""
    author: str = ""
    at: datetime | None = None
    basis: str = ""
    """What the person had before them, so that a later change can be flagged."""


class Scorecard(Struct):
    student: Student
    status: Status
    max_score: Fraction
    score: Fraction | None = None
    parts: list[PartResult] = field(default_factory=list)
    adjustments: list[Adjustment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    """What a member of staff should look at. Never shown to students."""
    comments: list[str] = field(default_factory=list)
    stale: bool = False
    submitted: datetime | None = None
    protections: tuple[str, ...] = ()
    work: str = ""
    """Names the files that were graded."""
    group: str = ""
    source: str = ""

    @property
    def complete(self) -> bool:
        return self.status == "graded" and all(part.score is not None for part in self.parts)

    def results(self) -> Iterator[TestResult]:
        return (result for part in self.parts for result in part.tests)


class Report(Struct):
    lab: str
    title: str
    max_score: Fraction
    scorecards: list[Scorecard]
    for_students: bool = False


def storable(run: Run) -> Run:
    """The run with any lone surrogate in a student's text spelled out, since UTF-8 can't hold one."""
    try:
        encode(run)
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(run, enc_hook=str), ensure_ascii=False)
        run = decode(re.sub("[\ud800-\udfff]", lambda lone: f"\\{ascii(lone[0])[1:-1]}", text), Run)
    return run


def _from_text(kind: type, value: Any) -> Any:
    return kind(value)


def encode(value: Any) -> bytes:
    return msgspec.json.encode(value, enc_hook=str)


def decode(data: bytes | str, kind: Any) -> Any:
    return msgspec.json.decode(data, type=kind, dec_hook=_from_text)
