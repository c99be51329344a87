"""What a sandbox is given to run, on what terms, and how it says that they were broken."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

from grader.sandbox.protocol.readings import Reading

HaltKind = Literal[
    "cpu", "wall", "memory", "output", "disk", "deadline",
    "input", "draw", "syntax", "missing", "value", "garbled", "crash",
]  # fmt: skip

_MOST_FRAMES = 50
_LONGEST_NAME = 200


class Program(Struct, frozen=True):
    modules: Mapping[str, bytes] = field(default_factory=dict)
    """Marshalled code by module name. NAME:after runs in that module after its own code."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    scripts: Callable[[], Mapping[str, bytes]] = dict
    """Compiles NAME:main, the code to run as a program. Few labs ask for it."""
    reuses_process: bool = False
    """Known to change nothing outside its own modules, so that one process can serve many tests."""
    is_slow_to_start: bool = False
    """It imports large libraries, so the inputs of one test share a process."""
    is_notebook: bool = False
    watches_figures: bool = False
    for_the_guest: str = ""
    """What else a subclass of Child needs, in a form of its own."""


class Frame(NamedTuple):
    file: str
    line: int
    function: str


class Sample(NamedTuple):
    """Where running code was at one moment; during a trial, also each frame's variables."""

    frames: tuple[Frame, ...]
    gauges: tuple[dict[str, Reading], ...] = ()


class Trial(Struct, frozen=True):
    """After `seconds`, a call that is still running is shown to `give_up`, again and again."""

    seconds: float
    give_up: Callable[[Sequence[Sample]], HaltKind | None]


class Budget(Struct, frozen=True):
    cpu_seconds: float = 2
    wall_seconds: float = 5
    memory_mb: int = 512
    output_kb: int = 1024
    setup_seconds: float = 0
    """Allowed on top of the limits, for work that the test didn't ask for, such as an import."""
    trial: Trial | None = None
    watches_exactness: bool = False
    """Whether to find out if the test goes just as it would have in one process."""
    steps: int = 0
    """If set, how many lines the code may run. It counts them itself, so no grade rests on this."""
    covered: tuple[str, ...] = ()
    given_bytes: int = 0
    """Of the files that a command's folder starts with."""
    deadline: float = math.inf
    """On `time.monotonic`'s clock. Only a self-check has one: a grade never depends on the load."""


class Halted(BaseException):
    """The code passed a limit or was stopped. `kind` says how."""

    def __init__(
        self,
        kind: HaltKind,
        detail: Any = "",
        frames: tuple[Frame, ...] = (),
        samples: tuple[Sample, ...] = (),
    ) -> None:
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail
        self.frames = frames
        self.samples = samples


def read_frames(data: Any) -> tuple[Frame, ...]:
    return tuple(
        Frame(str(file)[:_LONGEST_NAME], int(line), str(function)[:_LONGEST_NAME])
        for file, line, function in data[:_MOST_FRAMES]
    )


def read_gauges(data: Any) -> tuple[dict[str, Reading], ...]:
    return tuple(
        {name: _reading(*pair) for name, pair in frame.items()} for frame in data[:_MOST_FRAMES]
    )


def _reading(size: Any, fingerprint: Any) -> Reading:
    return (
        None if size is None else float(size),
        None if fingerprint is None else int(fingerprint),
    )
