"""This module judges a student's code on a check of `growth`.

A call is timed at growing sizes n. It fails if its result is wrong, or if its time grows faster
than the allowed power of n. The right results were recorded from the reference (the staff's
solution).
"""

from __future__ import annotations

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from grader.judge.answer_key import Answer, KeyEntry
from grader.judge.interface import CallResult, Program, Session
from grader.judge.kinds.calls.verdicts import Expected, verdict
from grader.judge.outcomes import failed
from grader.model import Check, Failure, Outcome, from_json
from grader.model.results import Image

from .measuring import Measured, Measurer, Plan
from .powers import SCALES, STUDENTS_SLACK, factor_per_doubling
from .wording import grows_too_fast, steps_at, too_deep_to_measure, with_size

_SECONDS = 2.5
"""No larger size is begun if it would take the test past this much CPU time."""
_SECONDS_IN_A_CLOSE_CASE = 8
"""The most for a close case. One that is too slow is stopped as soon as that is clear."""
SECONDS_FOR_THE_BUDGET = 0.5
"""Recorded as the reference's time for each growth test, whose time limit is ten times this."""


class Standard(Struct, frozen=True):
    """What a student's code is measured against, as stored in the entry's `expected`.

    It has the plan of measurement, and the reference's answer and time at each of the plan's sizes.
    """

    plan: Plan
    answers: list[Answer]
    seconds: list[float]


@lru_cache(maxsize=64)
def standard_in(expected: str) -> Standard:
    """Decode the Standard that is stored as JSON in a key entry's `expected`."""
    standard: Standard = from_json(expected, Standard)
    return standard


def judge_growth(entry: KeyEntry, program: Program) -> Outcome:
    # The smallest sizes go through the language's usual checks, such as those on C's memory.
    outcome = program.judge(entry, (), _judge_small_sizes, entry)
    return outcome if outcome.failure else program.in_session(entry, (), _judge, entry)


def _measurer(session: Session, entry: KeyEntry, plan: Plan) -> Measurer:
    check, standard = session.program.check_of(entry), standard_in(entry.expected)
    answers = dict(zip(standard.plan.sizes, standard.answers, strict=True))

    def judge(size: int, result: CallResult) -> Outcome:
        return verdict(result, Expected(answers[size], plan.compare, check.tolerance), session)

    return Measurer(session, check, plan, judge)


def _judge_small_sizes(session: Session, entry: KeyEntry) -> Outcome:
    plan = standard_in(entry.expected).plan
    plan = replace(plan, sizes=plan.sizes[:1], repeats=False)
    measured = _measurer(session, entry, plan).measure(slack=STUDENTS_SLACK, needed=1, seconds=0)
    return with_size(measured, session.program.check_of(entry)) if measured.outcome else Outcome()


def _judge(session: Session, entry: KeyEntry) -> Outcome:
    return session.judge(_judge_all_sizes, entry)


def _judge_all_sizes(session: Session, entry: KeyEntry) -> Outcome:
    check, standard = session.program.check_of(entry), standard_in(entry.expected)
    plan = standard.plan
    scale = SCALES[plan.power]
    needed = max(scale.needed_of_a_student, plan.sizes[0] * scale.least_span)
    measurer = _measurer(session, entry, plan)
    began = measurer.clock()
    measured = measurer.measure(slack=STUDENTS_SLACK, needed=needed, seconds=_SECONDS)
    seconds_left = _SECONDS_IN_A_CLOSE_CASE - (measurer.clock() - began)
    if seconds_left > 0:
        measurer.decide_close_case(measured, STUDENTS_SLACK, seconds_left)
    if measured.is_too_fast_growing:
        return _growth_failure(measured, standard, check)
    if measured.outcome is None:
        return Outcome()
    # The grader chose the sizes, so running out of stack or memory at a large one is not a fault.
    is_native = session.program.workspace.language.is_native
    got_far_enough = max(measured.times, default=0) >= scale.needed_of_the_reference[is_native]
    # A stack overflow is never excused if the allowed power is 0: code that takes less than linear
    # time doesn't recurse deeply.
    is_too_deep = measured.outcome.code == "stack_overflow" and plan.power and measured.times
    if got_far_enough and (is_too_deep or measured.outcome.word == "memory"):
        return Outcome()
    if is_too_deep and len(measured.times) > 2:
        steps = steps_at(measured.failed_at, check)
        return failed("disputed", Failure(too_deep_to_measure(measured.failed_at), steps=steps))
    return with_size(measured, check)


def _growth_failure(measured: Measured, standard: Standard, check: Check) -> Outcome:
    """Return the outcome for code whose time grows too fast, with plots of the timings."""
    from .plots import as_svg, as_text  # Only a failure needs them.

    power = standard.plan.power
    # A smaller input can't need more time than a larger one. Any excess is timing overhead, so each
    # size gets the least time of itself and all larger sizes.
    reference_times = {
        size: min(standard.seconds[at:]) for at, size in enumerate(standard.plan.sizes)
    }
    caption = "The time of one call, as n grows. Both scales are logarithmic."
    failure = Failure(
        grows_too_fast(factor_per_doubling(measured.times, power), power),
        call=check.text,
        steps="\n".join(filter(None, [check.prepare, check.text])),
        picture=as_text(measured.times, reference_times),
        images=(Image(caption, "image/svg+xml", as_svg(measured.times, reference_times)),),
        stands_alone=True,
    )
    return failed("failed", failure, fingerprint="growth")
