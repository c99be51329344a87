"""This module measures the reference (the staff's solution) for a check of `growth`.

That gives the sizes, the right result at each, and the allowed power of n if the lab states none.
"""

from __future__ import annotations

from msgspec.structs import replace

from grader.judge.answer_key import Answer, KeyEntry
from grader.judge.interface import CallResult, Program, Session
from grader.judge.kinds.calls.lines import lines_of
from grader.judge.kinds.interface import BrokenCheck, reference_fails
from grader.judge.kinds.sequences.recording import require_usable
from grader.model import Check, Outcome, Test, storable, to_json
from grader.model.lab import POWERS
from grader.values.bounds import WireError
from grader.values.frozen import NotPlain, freeze

from .judging import SECONDS_FOR_THE_BUDGET, Standard
from .measuring import Measured, Measurer, Plan
from .powers import REFERENCES_SLACK, SCALES, factor_per_doubling
from .wording import BOUNDS, grows_by, with_size

# The CPU time for measuring the reference. It is about half of a student's, so that slower code of
# the same order can reach the same sizes.
_SECONDS = 1.2
# Machine code needs larger sizes. A JVM that reloads a class with static fields for each trial runs
# the small sizes before it has compiled them, which hides growth up to about n = 65,536.
_SECONDS_OF_MACHINE_CODE = 2.4
# What is compared for a call that returns nothing.
_COMPARE_EFFECTS = ("arguments", "output", "result")
# In characters of the encoded result and arguments.
_LARGEST_ANSWER = 2_000_000
# The check's `prepare` code, which builds the input, may fail for a small n, as `items[10]` does.
# Measuring then starts at a larger size, but none above this.
_LATEST_START = 64


def record_test(check: Check, reference: Program) -> KeyEntry:
    """Return the check's one test. Raises BrokenCheck."""
    (outline,) = lines_of(check, reference.bundle)
    require_usable(outline, check, reference)
    name = f"how the time of {check.text} grows"
    test = storable(Test(name, name, check.id, hidden=check.hidden))
    entry = KeyEntry(test, seconds=SECONDS_FOR_THE_BUDGET, mode="in_process", outline=outline)
    for power in [POWERS[check.at_most]] if check.at_most else SCALES:
        plan, measured, answers = _measured_at(power, entry, reference)
        if measured.is_too_fast_growing:  # Its slack is small, so a busy moment can be the cause.
            plan, measured, answers = _measured_at(power, entry, reference)
        if not measured.is_too_fast_growing:
            _require_large_enough(plan, measured, check, reference)
            break
    else:
        bound = check.at_most or BOUNDS[power]
        factor = grows_by(factor_per_doubling(measured.times, power))
        raise BrokenCheck(
            check,
            f"the reference itself grows faster than {bound}: each time n doubles, its time "
            f"{factor}. Correct the reference or 'at_most'. The most that it can be is n^3.",
        )
    gives_nothing = all(answer.result == "null" for answer in answers.values())
    compare = check.compare or (_COMPARE_EFFECTS if gives_nothing else ("result",))
    unused = {field: "" for field in ("output", "arguments") if field not in compare}
    standard = Standard(
        plan=replace(plan, sizes=list(measured.times), compare=compare),
        answers=[replace(answers[size], **unused) for size in measured.times],
        seconds=list(measured.times.values()),
    )
    return replace(entry, expected=to_json(standard).decode())


def _measured_at(
    power: int, entry: KeyEntry, reference: Program
) -> tuple[Plan, Measured, dict[int, Answer]]:
    """Measure the reference against one power of n, with the first plan that it can run.

    A call that takes less than linear time can't change much of its input, so it is repeated on the
    same input. A slower call might, as a sort in place does, so its input is prepared again each
    time. The same goes for a call that fails when repeated, such as the removal of one key.
    """
    check, sizes = reference.check_of(entry), SCALES[power].sizes
    # Under a student's limits, compiled code isn't rerun to look for uninitialised memory.
    reference = reference.under(time="student")
    for start in (size for size in sizes if size <= _LATEST_START):
        for repeats in (False,) if power else (True, False):
            plan = Plan(power, sizes[sizes.index(start) :], repeats, check.compare)
            measured, answers = reference.in_session(entry, (), _measure, check, plan)
            if len(measured.times) > 1:
                return plan, measured, answers
    assert measured.outcome
    raise reference_fails(check, entry.test.name, with_size(measured, check))


def _measure(session: Session, check: Check, plan: Plan) -> tuple[Measured, dict[int, Answer]]:
    answers = {}

    def keep(size: int, result: CallResult) -> Outcome:
        if result.error:
            if result.error.line_fault:
                raise BrokenCheck(check, result.error.line_fault)
            return result.error.outcome
        try:
            arguments = freeze(result.arguments, lenient=True) if result.value is None else ""
            if "arguments" in check.compare:
                arguments = freeze(result.arguments, lenient=True)
            answer = Answer(
                check.text, freeze(result.value), output=result.output, arguments=arguments
            )
            if len(answer.result) + len(arguments) > _LARGEST_ANSWER:
                raise WireError
        except (NotPlain, WireError):
            advice = "End the call with something smaller, such as one item or a field."
            raise BrokenCheck(check, f"{check.text} can't be compared. {advice}") from None
        answers[size] = answer
        return Outcome()

    needed = _needed(plan, session.program)
    seconds = _SECONDS_OF_MACHINE_CODE if session.program.workspace.language.is_native else _SECONDS
    measurer = Measurer(session, check, plan, keep)
    return measurer.measure(slack=REFERENCES_SLACK, needed=needed, seconds=seconds), answers


def _needed(plan: Plan, reference: Program) -> int:
    """Return the size that the reference must reach. It is larger if the first size is larger."""
    scale = SCALES[plan.power]
    least = scale.needed_of_the_reference[reference.workspace.language.is_native]
    return max(least, plan.sizes[0] * scale.least_span)


def _require_large_enough(plan: Plan, measured: Measured, check: Check, reference: Program) -> None:
    largest, needed = max(measured.times), _needed(plan, reference)
    if largest >= needed:
        return
    failure = measured.outcome and measured.outcome.failure
    reason = f" With n = {measured.failed_at:,}: {failure.cause}" if failure else ""
    raise BrokenCheck(
        check,
        f"the reference reaches only n = {largest:,}, and it takes {needed:,} to tell "
        f"{BOUNDS[plan.power]} from the next power of n.{reason} "
        "Let it reach larger sizes, or test this with 'calls'.",
    )
