"""What `calls` and `runs` share where they compare a `figure` or a `drawing`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from grader.judge.answer_key import KeyEntry, Pictures
from grader.judge.feedback.errors import explain
from grader.judge.submission import LoadedSubmission
from grader.model import Check
from grader.sandbox.host.terms import Halted

from .interface import BrokenCheck, reference_fails


def has_pictures(compare: Collection[str]) -> bool:
    return "figure" in compare or "drawing" in compare


def pictures_of(reference: LoadedSubmission, check: Check, holder: Any = None) -> Pictures | None:
    if not has_pictures(check.compare):
        return None
    from grader.judge.pictures.asking import record_pictures  # Few labs need its geometry.

    sandbox = reference.sandbox
    try:
        return record_pictures(sandbox, check.compare, holder)
    except (Exception, Halted) as error:
        if sandbox.raised(error):
            outcome = explain(error, reference.source, sandbox.record)
            raise reference_fails(check, f"to show what {check.text} draws", outcome) from None
        if isinstance(error, ValueError):
            raise BrokenCheck(check, f"for {check.text}, the reference {error}.") from None
        raise


def require_a_picture(
    recorded: Sequence[tuple[KeyEntry, Pictures]], reference: LoadedSubmission
) -> None:
    if recorded and all(pictures.is_blank for _, pictures in recorded):
        check = reference.bench.checks[recorded[0][0].test.check]
        raise BrokenCheck(
            check,
            f"the reference draws nothing in {check.text}, so any code would pass. "
            "'figure' is for matplotlib, and 'drawing' for turtle.",
        )
