"""This module enforces limits on time, memory, output and disk by polling a process."""

from __future__ import annotations

import math
from time import monotonic, sleep  # Bound now, since a test may patch the clock.
from typing import Literal, Protocol

from msgspec import Struct

from .folder import MAX_FOLDER_MB, WorkingFolder

Limit = Literal["cpu", "wall", "memory", "output", "disk", "processes", "deadline"]
"""The name of a limit that a test can exceed."""

MOST_PROCESSES = 64

_SECONDS_BETWEEN_DISK_CHECKS = 0.05
_POLLS_UNTIL_IDLE = 25
_SECONDS_BETWEEN_POLLS = 0.0001


class Budget(Struct, frozen=True):
    """The limits of one test."""

    cpu_seconds: float = 2
    wall_seconds: float = 5
    memory_mb: int = 512
    output_kb: int = 1024
    setup_seconds: float = 0
    """Extra time on top of the limits, for setup work such as importing the student's code."""
    deadline: float = math.inf
    """The `time.monotonic` value at which to stop the test.

    Only a student's check of their own work sets one, so a real grade never depends on the
    machine's load.
    """

    def amount(self, limit: Limit) -> float:
        """Return the size of a limit: seconds, KB of output, a count of processes, or MB."""
        return {
            "cpu": self.cpu_seconds,
            "wall": self.wall_seconds,
            "memory": self.memory_mb,
            "output": self.output_kb,
            "disk": MAX_FOLDER_MB,
            "processes": MOST_PROCESSES,
            "deadline": 0,
        }[limit]


class Measurable(Protocol):
    """A process whose resource use a Limiter can read."""

    def cpu_seconds(self) -> float: ...

    def memory_bytes(self) -> int:
        """Return the memory that the process is using."""

    def wants_cpu(self) -> bool:
        """Return whether the process is known to be running or runnable, rather than asleep."""


class Limiter:
    """Adds up what one test uses, in one process or in several, one after another.

    Wall time is the time that a process ran or slept. Time spent waiting for a free core or for
    the grader is left out, so a busy machine changes no grade.
    """

    def __init__(self, folder: WorkingFolder) -> None:
        self._folder = folder
        self._process: Measurable | None = None
        self._spare_bytes = 0
        self.begin(Budget())

    def begin(self, budget: Budget) -> None:
        """Reset the counters for the next test."""
        self.budget = budget
        self._extra_seconds = budget.setup_seconds
        self._cpu_at_start = self._process.cpu_seconds() if self._process else 0.0
        self._cpu_of_ended = self._cpu_at_last_check = self._seconds_asleep = 0.0
        self._next_disk_check = 0.0
        self.printed = 0
        """The bytes of output in the current test."""

    def allow(self, seconds: float) -> None:
        """Add `seconds` to the current test's time limits."""
        self._extra_seconds += seconds

    def allow_only(self, seconds: float) -> None:
        """Move the current test's time limits, so that it has `seconds` of CPU time left."""
        self._extra_seconds = self.cpu_used() + seconds - self.budget.cpu_seconds

    def watch(self, process: Measurable, *, spare_bytes: int) -> None:
        """Start measuring `process`. `spare_bytes` is extra memory allowed for its runtime."""
        self._process = process
        self._spare_bytes = spare_bytes
        self._cpu_at_start = process.cpu_seconds()

    def release(self) -> None:
        """Stop measuring the process, keeping its CPU time in the total. Call before killing it."""
        self._cpu_of_ended = self.cpu_used()
        self._process = None

    def cpu_used(self) -> float:
        if self._process is None:
            return self._cpu_of_ended
        return self._cpu_of_ended + max(0.0, self._process.cpu_seconds() - self._cpu_at_start)

    def cpu_used_once_idle(self) -> float:
        """Return `cpu_used`, after waiting briefly for the process to go to sleep.

        Use this just after the process has replied to a request. While a process is running, the
        kernel's count of its CPU time can be a few milliseconds behind.
        """
        for _ in range(_POLLS_UNTIL_IDLE):
            if self._process is None or not self._process.wants_cpu():
                break
            sleep(_SECONDS_BETWEEN_POLLS)
        return self.cpu_used()

    def wall_used(self) -> float:
        return self.cpu_used() + self._seconds_asleep

    def has_used(self, wall_seconds: float) -> bool:
        """Return whether the test has used more than `wall_seconds` plus its extra allowance."""
        return self.wall_used() > wall_seconds + self._extra_seconds

    def has_printed_too_much(self) -> bool:
        return self.printed > self.budget.output_kb * 1024

    def exceeded(self, *, waited: float) -> Limit | None:
        """Return the limit that has been exceeded, or None.

        `waited` is how long the grader has waited for the process since the last check.
        """
        assert self._process
        budget, cpu = self.budget, self.cpu_used()
        if waited and not self._process.wants_cpu():
            # The part of the wait in which the process used no CPU counts as sleep.
            self._seconds_asleep += max(0.0, waited - max(0.0, cpu - self._cpu_at_last_check))
        self._cpu_at_last_check = cpu
        if cpu > budget.cpu_seconds + self._extra_seconds:
            return "cpu"
        if cpu + self._seconds_asleep > budget.wall_seconds + self._extra_seconds:
            return "wall"
        if self._process.memory_bytes() > (budget.memory_mb << 20) + self._spare_bytes:
            return "memory"
        now = monotonic()
        if now >= self._next_disk_check:
            self._next_disk_check = now + _SECONDS_BETWEEN_DISK_CHECKS
            if self._folder.is_over_its_limit():
                return "disk"
        return "deadline" if now > budget.deadline else None
