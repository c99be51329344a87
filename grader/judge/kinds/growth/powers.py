"""This module decides from timings whether a call's time grows faster than a power of n.

Only ratios of times count, so slow code of the right order passes. A factor of log n, caches and
noise can each change a ratio severalfold, so the allowed exponent gets some slack. For example,
linear code may seem to grow like n ** 1.65 before it fails.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

Times = Mapping[int, float]
"""The seconds that one call takes, by n, in ascending order of n."""

STUDENTS_SLACK = 0.65
"""How much the exponent of n in a student's times may exceed the allowed power."""
REFERENCES_SLACK = 0.5
"""The same for the staff's solution. It is smaller, so that similar code passes with a margin."""
# The slack that `is_rising` allows between two neighbouring sizes.
_SLACK_OF_A_RISE = 0.4


class Scale(NamedTuple):
    """The sizes for one allowed power of n."""

    sizes: tuple[int, ...]
    least_span: int
    """The smallest span (the ratio of two sizes) from which slack is computed.

    Closer sizes get as much slack as sizes this far apart, since noise could explain their ratio.
    """
    needed_of_a_student: int
    """The size that a student's code must reach, however slow it is."""
    needed_of_the_reference: tuple[int, int]
    """The size that the staff's solution must reach, for the next power of n to be detectable.

    It is a pair: one size for Python, and one for languages that run as machine code.
    """


def _powers_of_two(first: int, last: int, step: int = 1) -> tuple[int, ...]:
    return tuple(2**exponent for exponent in range(first, last + 1, step))


# The scale for each allowed power of n.
SCALES = {
    0: Scale(_powers_of_two(2, 18, step=2), 64, 256, (2**12, 2**16)),
    1: Scale((4, 16, *_powers_of_two(6, 17)), 64, 256, (2**11, 2**14)),
    2: Scale(_powers_of_two(2, 12), 16, 128, (2**8, 2**10)),
    3: Scale(_powers_of_two(2, 9), 16, 64, (2**6, 2**7)),
}


def most_seconds(times: Times, size: int, power: int, slack: float) -> float:
    """Return how long a call may take at `size`, given its times at the smaller sizes."""
    spans = {size / smaller: seconds for smaller, seconds in times.items() if smaller < size}
    least_span = SCALES[power].least_span
    return min(
        (seconds * span**power * max(span, least_span) ** slack for span, seconds in spans.items()),
        default=math.inf,
    )


def has_excess(times: Times, power: int, slack: float) -> bool:
    """Return whether the time at the largest size is more than `power` and `slack` allow."""
    last = max(times)
    return times[last] > most_seconds(times, last, power, slack)


def is_rising(times: Times, power: int) -> bool:
    """Return whether the time grew faster than the power allows, between the last two sizes."""
    if len(times) < 2:
        return False
    *_, previous, last = times
    return bool(times[last] / times[previous] > (last / previous) ** (power + _SLACK_OF_A_RISE))


def factor_per_doubling(times: Times, power: int) -> float:
    """Return about how many times longer a call takes when n doubles, in code that is too slow.

    At small sizes a fixed overhead hides the growth, so the last few sizes decide.
    """
    *smaller, last = times
    first = max((size for size in smaller if 4 * size <= last), default=smaller[0])
    exponent = math.log(times[last] / times[first]) / math.log(last / first)
    return 2.0 ** max(power + 1, round(exponent))
