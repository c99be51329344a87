"""The outcome of a test that didn't pass."""

from __future__ import annotations

from fractions import Fraction
from zlib import crc32

from grader.model import Failure, Outcome
from grader.model.results import OutcomeWord


def failed(word: OutcomeWord, failure: Failure, *, sameness: str | None = None) -> Outcome:
    """`sameness` is what two submissions share if they fail this test in the same way.

    Unless it is given, that is the wrong answer itself.
    """
    if sameness is None:
        sameness = failure.actual
    checksum = crc32(f"{word} {sameness}".encode(errors="replace"))
    return Outcome(word=word, credit=Fraction(0), failure=failure, signature=f"{checksum:08x}")


SKIPPED = failed("failed", Failure("The test was skipped for your code, and so earns nothing."))
UNUSABLE = failed("failed", Failure("The test can't use what your code gave it."))
