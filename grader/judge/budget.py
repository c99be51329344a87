"""How much time a test gets, in the sandbox and in the judge's own process."""

from __future__ import annotations

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

from grader.model import Limits
from grader.sandbox.terms import Budget

from .apart import PassedOn

REFERENCE_MULTIPLE = 10
STAND_IN_MULTIPLE = 3  # Each call to a stand-in crosses the boundary, at some cost to the caller.
LIBRARY_IMPORT_SECONDS = 15  # NumPy or matplotlib alone can take longer than a test may.
_SLEEP_SECONDS = 3
_LEAST_FOR_THE_REFERENCE = 30
_GLANCE_SECONDS = 0.25


def budget_for(limits: Limits, reference_seconds: float = 0, *, multiple: float = 1) -> Budget:
    cpu = max(limits.cpu_seconds, math.floor(REFERENCE_MULTIPLE * reference_seconds))
    if limits.wall_seconds is None:
        wall = cpu + _SLEEP_SECONDS
    elif cpu > limits.cpu_seconds:
        wall = max(limits.wall_seconds, cpu)
    else:
        wall = limits.wall_seconds
    return Budget(
        cpu_seconds=cpu * multiple,
        wall_seconds=wall * multiple,
        memory_mb=limits.memory_mb,
        output_kb=limits.output_kb,
    )


def reference_budget(limits: Limits) -> Budget:
    multiple = max(REFERENCE_MULTIPLE, _LEAST_FOR_THE_REFERENCE / limits.cpu_seconds)
    return budget_for(limits, multiple=multiple)


@dataclass
class Patience:
    """A student is waiting for a self-check, so it spends only so long on tests that don't end, and
    on retries. After that, a test gets a glance, and is left unchecked if it needs more."""

    limit_seconds: float = math.inf
    spent: float = 0
    has_cut_a_retry: bool = False

    def deadline(self, reference_seconds: float, *, is_retry: bool) -> float:
        glance = max(_GLANCE_SECONDS, REFERENCE_MULTIPLE * reference_seconds)
        if is_retry:
            return monotonic() + max(glance, 4 * self.limit_seconds - self.spent)
        if self.spent < 2.5 * self.limit_seconds:
            return math.inf
        return monotonic() + glance


class Stuck(PassedOn):
    """A test's own code is looping."""


def _give_up(*_: object) -> None:
    raise Stuck


@contextmanager
def watchdog() -> Iterator[None]:
    """Lets `wind_watchdog` bound the time spent in this process, where there are signals for it."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, _give_up)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def wind_watchdog(budget: Budget) -> None:
    if hasattr(signal, "setitimer") and signal.getsignal(signal.SIGVTALRM) is _give_up:
        signal.setitimer(signal.ITIMER_VIRTUAL, 20 + 5 * budget.cpu_seconds)
