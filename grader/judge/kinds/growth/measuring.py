"""This module times a call at ever larger sizes, until its growth is clear or the time is used up.

Time is CPU time, read from outside the student's process. So it includes the work that library
functions do, and leaves out any wait for a core. Noise can only lengthen a timing, so only the
shortest of several timings is used.

A check's `prepare` is the code that builds an input of size n. `slack` is how far the measured
exponent of n may exceed the allowed one.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from time import process_time

from msgspec import Struct

from grader.judge.interface import CallResult, ProgramError, Session
from grader.judge.kinds.calls.lines import lines_of, read_line
from grader.model import Check, Outcome

from .powers import has_excess, is_rising, most_seconds

# The resolution of the clock that counts another process's time.
_TICK_SECONDS = 1 / 64 if sys.platform == "win32" else 1e-6
# A quick call is repeated in batches. A batch must take this long for its timing to count.
_LEAST_BATCH_SECONDS = max(0.001, 3 * _TICK_SECONDS)
_BATCHES = 3
# If growth looks too fast, the size is timed again up to this many times, unless one trial of it
# takes _TOO_SLOW_TO_REPEAT_SECONDS or more.
_CONFIRMATIONS = 2
_TOO_SLOW_TO_REPEAT_SECONDS = 0.7
# Growth that looks too fast is believed once a size's calls take this long in all. In shorter
# timings, a cost that is paid once, as when a JVM compiles a method, can look like growth.
_CONVINCING_SECONDS = 0.01
# A trial that costs less than this is always run twice.
_CHEAP_SECONDS = 0.004
# While noise may hide growth, the sizes that are this many times smaller are timed again.
_SPANS_TIMED_AGAIN = (8, 16, 64, 256)
# The CPU time for that at each size, and again at the end of a close case.
_SECONDS_OF_TIMING_AGAIN = 0.2
_SECONDS_OF_TIMING_AGAIN_AT_THE_END = 0.8
# A case is close if the exponent is within this much of the most that is allowed.
_CLOSE = 0.25
# A trial that was cut short says how slow its call is only if the call is this much of a trial.
_MOST_OF_A_TRIAL = 2 / 3
# Such a trial is cut short at this multiple of the time that proves its call too slow.
_WAIT_PAST_TOO_LONG = 1.1
_READINGS_OF_OVERHEAD = 2
# The overhead is known only roughly, so taking it off leaves at least this share of a timing.
_LEAST_SHARE_LEFT = 1 / 4


class Plan(Struct, frozen=True):
    """How to measure one check."""

    power: int
    """The allowed power of n, such as 1 for linear time."""
    sizes: Sequence[int]
    repeats: bool
    """Whether one `prepare` serves many calls. Otherwise each call gets its own."""
    compare: tuple[str, ...] = ()


class Measured(Struct):
    """The result of measuring: the seconds for one call at each size, and any failure."""

    times: dict[int, float] = {}
    is_too_fast_growing: bool = False
    failed_at: int = 0
    outcome: Outcome | None = None
    """The failure at the size `failed_at`."""


class _Failed(Exception):
    """Raised to stop measuring when the code fails or gives a wrong result."""

    def __init__(self, size: int, outcome: Outcome) -> None:
        self.size = size
        self.outcome = outcome


class Measurer:
    """Measures one test. `judge` takes a size and the call's result, and gives an outcome."""

    def __init__(
        self,
        session: Session,
        check: Check,
        plan: Plan,
        judge: Callable[[int, CallResult], Outcome],
    ) -> None:
        self._session = session
        self._check = check
        self._plan = plan
        self._judge = judge
        self._outline = read_line(lines_of(check, session.program.bundle)[0])
        self._batch = 1
        """How many calls made a long enough batch at the last size."""
        self._has_begun = False
        self._cost = 0.0
        """The CPU time of one whole trial at the last size, with its `prepare`."""
        self._overhead = math.inf
        """The least time that a request for zero calls has taken: any timing's fixed cost."""

    def measure(self, *, slack: float, needed: int, seconds: float) -> Measured:
        """Time each size up to `needed`, then larger ones while `seconds` of CPU time allow."""
        measured, sizes = Measured({}), self._plan.sizes
        began, costs = self.clock(), [0.0]
        for size, previous in zip(sizes, [0, *sizes], strict=False):
            if previous >= needed:
                # Predict this size's cost. It grows at least in proportion to the size, and at
                # least by the same factor as it did last time.
                factor = max(1.3 * size / previous, costs[-1] / max(costs[-2], _CHEAP_SECONDS))
                if self.clock() - began + factor * costs[-1] > seconds:
                    break
            try:
                self._add_size(measured, size, slack)
            except _Failed as failed:
                measured.failed_at, measured.outcome = failed.size, failed.outcome
                break
            costs.append(self._cost if previous else 0)
            calls = size // 2 if self._plan.repeats else 1
            if measured.is_too_fast_growing and calls * measured.times[size] > _CONVINCING_SECONDS:
                break
        return measured

    def decide_close_case(self, measured: Measured, slack: float, seconds: float) -> None:
        """If measuring ended in a close case, spend up to `seconds` more on deciding it.

        That goes first on better timings, and then on one more size. Running out of this time is no
        fault.
        """
        times, power = measured.times, self._plan.power
        if measured.outcome or measured.is_too_fast_growing:
            return
        if not has_excess(times, power, slack - _CLOSE):
            return
        end = self.clock() + seconds
        self._session.allow_only(seconds)
        try:
            self._rule_out_noise(times, slack, _SECONDS_OF_TIMING_AGAIN_AT_THE_END)
            measured.is_too_fast_growing = has_excess(times, power, slack)
            if not measured.is_too_fast_growing and len(times) < len(self._plan.sizes):
                self._try_next_size(measured, slack, end - self.clock())
        except _Failed as failed:
            if failed.outcome.word != "timeout":
                measured.failed_at, measured.outcome = failed.size, failed.outcome

    def _try_next_size(self, measured: Measured, slack: float, seconds: float) -> None:
        """Time a size that may never finish. The time that its call uses may still be too much."""
        times = measured.times
        size, share = self._plan.sizes[len(times)], times[max(times)] / self._cost
        too_long = math.inf
        if share > _MOST_OF_A_TRIAL:
            too_long = most_seconds(times, size, self._plan.power, slack) / share
            if too_long > seconds:
                return
            self._session.allow_only(_WAIT_PAST_TOO_LONG * too_long)
        began = self.clock()
        try:
            self._add_size(measured, size, slack)
        except _Failed as failed:
            if failed.outcome.word == "timeout" and size not in times:
                measured.is_too_fast_growing = self.clock() - began > too_long
            raise

    def clock(self) -> float:
        """Return the CPU time used so far by the test and by the judge, which sends the input."""
        return self._session.cpu_used() + process_time()

    def _add_size(self, measured: Measured, size: int, slack: float) -> None:
        """Time the call at one more size."""
        began, times = self.clock(), measured.times
        times[size] = self._trial(size)
        self._cost = max(self.clock() - began, times[size])
        if self._cost < _CHEAP_SECONDS or len(times) == 1:  # The first calls are slow, until warm.
            times[size] = min(times[size], self._trial(size))
        self._rule_out_noise(times, slack, min(_SECONDS_OF_TIMING_AGAIN, 2 * self._cost))
        measured.is_too_fast_growing = has_excess(times, self._plan.power, slack)

    def _rule_out_noise(self, times: dict[int, float], slack: float, seconds: float) -> None:
        """Repeat the timings whose noise could decide the verdict.

        Noise at the largest size looks like growth. At a smaller size it hides growth, and so does
        a JVM that had not yet warmed up. The smaller sizes get about `seconds` of CPU time.
        """
        power, size = self._plan.power, max(times)
        smaller = [each for each in times if size // each in _SPANS_TIMED_AGAIN]
        confirmations = _CONFIRMATIONS if self._cost < _TOO_SLOW_TO_REPEAT_SECONDS else 0
        while True:
            is_suspect = is_rising(times, power) or has_excess(times, power, slack - _CLOSE)
            if has_excess(times, power, slack):
                if not confirmations:
                    return
                confirmations -= 1
                times[size] = min(times[size], self._trial(size))
            elif is_suspect and smaller and seconds > 0:
                began = self.clock()
                for each in smaller:
                    times[each] = min(times[each], self._trial(each))
                seconds -= max(self.clock() - began, _CHEAP_SECONDS)
            else:
                return

    def _trial(self, size: int) -> float:
        """Prepare an input, check the call's result on it, and return the time of one call."""
        session, plan = self._session, self._plan
        if self._has_begun:
            session.reset()
        self._has_begun = True
        session.begin_sequence(self._outline)
        for result in session.perform_steps([f"n = {size}\n{self._check.prepare}"], quietly=True):
            _stop_on(result.error, size)
        result, seconds = session.perform_timed(read_line(self._check.text), plan.compare)
        outcome = self._judge(size, result)
        if outcome.failure:
            raise _Failed(size, outcome)
        for _ in range(_READINGS_OF_OVERHEAD):
            self._overhead = min(self._overhead, session.repeat(0)[1])
        return self._repeated(size) if plan.repeats else _without(self._overhead, seconds)

    def _repeated(self, size: int) -> float:
        """Return the time of one call, from batches that are long enough to time.

        An amortised operation is sometimes slow, as when a table is resized. That spoils only one
        batch, and the fastest counts. Each call may add or remove an item, so fewer than n / 2
        calls are made in all, to keep the size near n.
        """
        calls_left = most_calls = size // 2 - 1
        count, total = self._batch, 0.0
        timings: list[float] = []
        while calls_left and len(timings) < _BATCHES:
            count = min(count, calls_left)
            error, seconds = self._session.repeat(count)
            _stop_on(error, size)
            calls_left -= count
            seconds = _without(self._overhead, seconds)
            total += seconds
            if seconds >= _LEAST_BATCH_SECONDS:
                timings.append(seconds / count)
                count = max(1, min(count, round(2 * _LEAST_BATCH_SECONDS / timings[-1])))
            else:
                count *= 4
        if not calls_left:
            timings.append(total / most_calls)
        self._batch = math.ceil(2 * _LEAST_BATCH_SECONDS / min(timings))
        return min(timings)


def _without(overhead: float, seconds: float) -> float:
    """Take a request's fixed cost off its timing. At small sizes it would hide the growth."""
    return max(seconds - overhead, _LEAST_SHARE_LEFT * seconds, _TICK_SECONDS)


def _stop_on(error: ProgramError | None, size: int) -> None:
    if error:
        raise _Failed(size, error.outcome)
