"""The trusted end of the channel: starts the process when needed, and holds it to its limits from outside."""

from __future__ import annotations

import json
import shutil
from binascii import b2a_base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from time import monotonic  # Bound now, since a test may patch the clock.
from typing import Any, NamedTuple, NoReturn

from . import scratch
from .launch import Launcher, Process, SandboxError
from .peer import Message
from .wire import MAX_MESSAGE_BYTES, to_json

MAX_FOLDER_BYTES = 128 * 2**20
_MAX_RECEIVED_BYTES = 128 * 2**20
_TICK = 0.05
_START_SECONDS = 120
_KILLED = -9


@dataclass(frozen=True)
class Program:
    """`modules` holds marshalled code by module name. NAME:after runs in the module's namespace
    after its own code, and NAME:main is the code to run as a program."""

    modules: Mapping[str, bytes] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    tidy: bool = False
    """Known to leave nothing behind outside its own modules, so that one process can serve test after test."""


@dataclass(frozen=True)
class Budget:
    cpu_seconds: float = 2
    wall_seconds: float = 5
    memory_mb: int = 512
    output_kb: int = 1024


class Frame(NamedTuple):
    file: str
    line: int
    function: str


class Breach(BaseException):
    """The code passed a limit or was stopped. `kind` says how."""

    def __init__(self, kind: str, detail: Any = "", frames: tuple[Frame, ...] = ()) -> None:
        super().__init__(kind, detail)
        self.kind, self.detail, self.frames = kind, detail, frames


def read_frames(data: Any) -> tuple[Frame, ...]:
    return tuple(Frame(str(file)[:200], int(line), str(function)[:200]) for file, line, function in data[:50])


class Link:
    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.protections: list[str] = []
        self.ran: set[int] = set()
        self.on_output: Callable[[str, str], None] = lambda stream, text: None
        self._program = Program()
        self._process: Process | None = None
        self._dying: Process | None = None
        self._laid: dict[str, tuple[int, int]] | None = None
        self._buffer = bytearray()
        self._soiled = False
        self.begin(Budget())

    def load(self, program: Program) -> None:
        self.stop()
        if program.files is not self._program.files:
            self._laid = None
        self._program = program

    def begin(self, budget: Budget, *, fresh: bool = True) -> None:
        """Start a test's account. Unless it shares the last test's objects, its module is imported afresh."""
        if fresh and (self._soiled or not self._program.tidy):
            self.stop()
            self._soiled = False
        self._budget, self._fresh, self._folder_ready = budget, fresh, not fresh
        self._cpu_start = self._process.cpu_seconds() if self._process else 0.0
        self._cpu_spent = self._cpu_seen = self._asleep = 0.0
        self._printed = self._received = 0
        self._next_look = monotonic() + _TICK
        self._at: tuple[Frame, ...] = ()

    def reimport(self) -> None:
        self._fresh = True

    def soil(self) -> None:
        """Something was changed that importing afresh would not undo."""
        self._soiled = True

    def cpu_used(self) -> float:
        return self._cpu_spent + (max(0.0, self._process.cpu_seconds() - self._cpu_start) if self._process else 0)

    def wall_used(self) -> float:
        """Time that the process ran or slept. Waiting for a core or for the judge is not its doing."""
        return self.cpu_used() + self._asleep

    @property
    def may_write(self) -> bool:
        return not self._program.tidy

    def disk_is_full(self) -> bool:
        """Full through no doing of the program's."""
        used = sum(size for size, _ in scratch.survey(self.launcher.folder).values())
        return used < MAX_FOLDER_BYTES // 2 and shutil.disk_usage(self.launcher.folder).free < 2**20

    def stop(self) -> None:
        if self._process:
            self._cpu_spent = self.cpu_used()
            self._process.kill()
            self._process, self._dying = None, self._process

    def prepare_folder(self) -> None:
        """Make the working folder hold the program's files and nothing else."""
        if self._folder_ready:
            return
        if self._dying and not self._program.tidy:
            self._dying.wait()
        self._dying, self._folder_ready = None, True
        folder = self.launcher.folder
        if self._laid is None or scratch.survey(folder) != self._laid or not self._program.tidy:
            try:
                scratch.empty(folder)
                scratch.lay(folder, self._program.files)
            except OSError as error:
                raise SandboxError(f"the sandbox's folder could not be prepared: {error}") from error
            self._laid = scratch.survey(folder)

    def exchange(self, message: Message) -> Message:
        if not self._program.tidy:
            self.prepare_folder()
        if self._process is None:
            codes = {name: b2a_base64(code).decode() for name, code in self._program.modules.items()}
            message, self._fresh = {**message, "program": codes}, True
        process = self._process or self._start()
        if self._fresh:
            message, self._fresh = {**message, "fresh": True}, False
        data = to_json(message)
        process.send(len(data).to_bytes(4, "big") + data)
        while True:
            data = self._receive(process)
            try:
                reply = json.loads(data)
                if self._take_note(reply):
                    return dict(reply)
            except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
                self.fail("garbled")

    def _take_note(self, message: Message) -> bool:
        """Deal with what rides along with any message. False if that was all."""
        self.ran.update(probe for probe in message.get("ran", ())[:10_000] if type(probe) is int and 0 <= probe < 10**5)
        for stream, text in message.get("output", ()):
            self._printed += max(0, int(text)) if stream == "ignored" else len(str.__str__(text))
            if stream in ("out", "err") and text:
                self.on_output(stream, text)
        if "frames" in message:
            self._at = read_frames(message["frames"])
        if self._printed > self._budget.output_kb * 1024:
            self.fail("output", self._budget.output_kb)
        if "halt" in message:
            kind = message["halt"] if message["halt"] in ("input", "memory", "syntax", "value") else "garbled"
            self.fail(kind, self._budget.memory_mb if kind == "memory" else str(message["detail"])[:200])
        if "note" in message:
            return False
        self._at = ()
        return True

    def fail(self, kind: str, detail: Any = "") -> NoReturn:
        self.stop()
        raise Breach(kind, detail, self._at)

    def _start(self) -> Process:
        process = self.launcher.start()
        self._dying, self._buffer = None, bytearray()
        deadline = monotonic() + _START_SECONDS
        while (data := self._next_message()) is None:
            chunk = process.receive(1)
            if chunk == b"" or monotonic() > deadline:
                process.kill()
                raise SandboxError("the sandbox's process did not start")
            self._buffer += chunk or b""
        hello = json.loads(data)  # Sent before any untrusted code has run.
        if "error" in hello:
            process.kill()
            raise SandboxError(f"the sandbox's process could not be confined: {hello['error']}")
        self.protections = hello["protections"]
        self._process, self._cpu_start = process, process.cpu_seconds()
        return process

    def _next_message(self) -> bytes | None:
        if len(self._buffer) < 4:
            return None
        end = 4 + int.from_bytes(self._buffer[:4], "big")
        if end > MAX_MESSAGE_BYTES + 4:
            self.fail("garbled")
        if len(self._buffer) < end:
            return None
        data = bytes(self._buffer[4:end])
        del self._buffer[:end]
        return data

    def _receive(self, process: Process) -> bytes:
        while (data := self._next_message()) is None:
            began = monotonic()
            chunk = process.receive(_TICK)
            now = monotonic()
            if chunk == b"":
                self._died(process)
            self._buffer += chunk or b""
            self._received += len(chunk or b"")
            if chunk is None or now >= self._next_look:
                self._look(process, min(now - began, 2 * _TICK))
                self._next_look = now + _TICK
        return data

    def _look(self, process: Process, waited: float) -> None:
        budget, cpu = self._budget, self.cpu_used()
        if not process.wants_cpu():
            self._asleep += max(0.0, waited - max(0.0, cpu - self._cpu_seen))
        self._cpu_seen = cpu
        if cpu > budget.cpu_seconds:
            self.fail("cpu", budget.cpu_seconds)
        if cpu + self._asleep > budget.wall_seconds:
            self.fail("wall", budget.wall_seconds)
        if process.memory_bytes() > (budget.memory_mb + 48) * 2**20:
            self.fail("memory", budget.memory_mb)
        if self._received > _MAX_RECEIVED_BYTES:
            self.fail("value", "is too large")
        if not self._program.tidy:
            used = sum(size for size, _ in scratch.survey(self.launcher.folder).values())
            if used > MAX_FOLDER_BYTES + sum(map(len, self._program.files.values())):
                self.fail("disk", MAX_FOLDER_BYTES // 2**20)

    def _died(self, process: Process) -> NoReturn:
        was_over = process.is_over()
        self.stop()
        self._dying = None
        # Under seccomp the code can send no signal, so a kill is the kernel's or an operator's.
        if process.wait() == _KILLED and was_over and "seccomp" in self.protections:
            raise SandboxError("the sandbox's process was killed from outside")
        raise Breach("crash", "", self._at)
