"""Keeps code that never ends from using up the limit in test after test.

Once a test has run out of time, later ones get a short trial. It ends early in two cases: the code
is in the same loop and is seen to go nowhere; or it is in the same place, and that call has never
once come back. The second is only a suspicion, which the judge puts to the test afterwards.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence

from msgspec import Struct, field

from grader.analysis.source import Source
from grader.analysis.stalls import Readings, goes_nowhere
from grader.sandbox.host.record import TestRecord
from grader.sandbox.host.terms import Frame, HaltKind, Sample
from grader.sandbox.protocol.readings import WHICH_CALL

_LIMITS_OF_A_RUNAWAY = ("cpu", "wall", "memory")
_OVERRUNS_BEFORE_SUSPICION = 2

Place = tuple[str, int | str]
"""A file, and the line of a loop or the name of a function."""


class Overrun(Struct, frozen=True):
    call: str
    places: frozenset[Place]
    kind: HaltKind


class Cut(Struct, frozen=True):
    """Why a trial ends early."""

    kind: HaltKind
    is_suspicion: bool


class Runaways(Struct):
    overruns: list[Overrun] = field(default_factory=list)
    finished: set[str] = field(default_factory=set)
    """The calls that have come back in some test."""
    suspects: dict[str, str] = field(default_factory=dict)
    """The call in which each test was stopped on suspicion, by the test's key."""

    def note(self, record: TestRecord, source: Source, *, was_cut: bool) -> None:
        self.finished |= record.finished
        halted = record.halted
        if halted and halted.kind in _LIMITS_OF_A_RUNAWAY and halted.samples and not was_cut:
            self.overruns.append(
                Overrun(call_in(record), _places(halted.samples, source), halted.kind)
            )

    def consider(self, samples: Sequence[Sample], record: TestRecord, source: Source) -> Cut | None:
        places = _places(samples, source)
        alike = [overrun for overrun in self.overruns if overrun.places & places]
        for overrun in alike:
            if _is_stalled_in(overrun.places & places, samples, source):
                return Cut(overrun.kind, is_suspicion=False)
        call = call_in(record)
        alike = [overrun for overrun in alike if overrun.call == call]
        has_come_back = call in self.finished or call in record.finished
        if len(alike) >= _OVERRUNS_BEFORE_SUSPICION and not has_come_back:
            return Cut(alike[-1].kind, is_suspicion=True)
        return None


def call_in(record: TestRecord) -> str:
    return record.last_call.name if record.last_call else ""


def _loops_around(frame: Frame, source: Source) -> list[ast.While | ast.For]:
    source_file = source.own_file(frame.file)
    loops = source_file.loops if source_file else []
    return [loop for loop in loops if loop.lineno <= frame.line <= (loop.end_lineno or 0)]


def _places(samples: Sequence[Sample], source: Source) -> frozenset[Place]:
    """The loops that every sample is in, or failing that, the function."""
    loops: list[set[Place]] = [
        {
            (frame.file, loop.lineno)
            for frame in sample.frames
            for loop in _loops_around(frame, source)
        }
        for sample in samples
    ]
    functions: list[set[Place]] = [
        {(frame.file, frame.function) for frame in sample.frames[-1:]} for sample in samples
    ]
    return frozenset(set.intersection(*loops) or set.intersection(*functions))


def _is_stalled_in(places: frozenset[Place], samples: Sequence[Sample], source: Source) -> bool:
    if any(len(sample.gauges) != len(sample.frames) for sample in samples):
        return False
    for depth in range(min(len(sample.frames) for sample in samples)):
        frames = [sample.frames[depth] for sample in samples]
        readings = [sample.gauges[depth] for sample in samples]
        if not _are_of_one_call(readings):
            return False
        deeper = [sample.gauges[depth + 1] for sample in samples if len(sample.gauges) > depth + 1]
        has_brief_calls = len({reading.get(WHICH_CALL) for reading in deeper}) == len(deeper)
        common = set.intersection(*(set(_loops_around(frame, source)) for frame in frames))
        for loop in sorted(common, key=lambda loop: loop.lineno):
            is_suspect = (frames[0].file, loop.lineno) in places
            if is_suspect and goes_nowhere(loop, readings, has_brief_calls=has_brief_calls):
                return True
            if any(reading != readings[0] for reading in readings):
                break  # A loop inside this one may have been started anew between two samples.
    return False


def _are_of_one_call(readings: Sequence[Readings]) -> bool:
    calls = {reading.get(WHICH_CALL) for reading in readings}
    return len(calls) == 1 and None not in calls
