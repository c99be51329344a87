import math
import random

import pytest

from grader import Tally, fail

N = 200


def require_sorted(result, expected, what):
    if result != expected:
        fail(f"{what} only once merge_sort returns a sorted list.")


def test_stable(student):
    """Equal items keep their order."""
    result = student.merge_sort([2, 1.0, 2.0, 1, True])
    require_sorted(result, [1, 1, 1, 2, 2], "Equal items can be checked")
    assert str(result) == "[1.0, 1, True, 2, 2.0]", (
        "1.0, 1 and True are equal, so they must stay in the order given."
    )


@pytest.mark.parametrize("order", ["shuffled", "ascending", "descending"])
def test_growth(student, order):
    """Compares about n log n times."""
    values = {
        "shuffled": random.sample(range(N), N),
        "ascending": range(N),
        "descending": range(N)[::-1],
    }[order]
    tally = Tally()
    result = student.merge_sort(tally.items(values))
    comparisons, allowed = tally.count, round(3 * N * math.log2(N))
    require_sorted(result, list(range(N)), "Comparisons can be counted")
    assert comparisons <= allowed, (
        f"{N} items took {comparisons:,} comparisons, and at most {allowed:,} are allowed."
    )
