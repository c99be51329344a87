"""Crashes and breached limits, as failures that a first-year student can act on."""

from __future__ import annotations

import signal
from fractions import Fraction

from msgspec.structs import replace

from grader.formats.text import plural
from grader.judge.feedback.outcomes import failed
from grader.languages.interface import Crash, Place
from grader.languages.wording import OUT_OF_MEMORY
from grader.model import Failure, Outcome
from grader.model.results import OutcomeWord
from grader.sandbox.host.command import MOST_FILES_MB, Running
from grader.sandbox.host.terms import Budget, HaltKind

from .building import Build

NOT_CHECKED = Outcome("not_checked", Fraction(0))
_LONGEST_REPORT = 500_000
_NEVER_ENDS = "in a loop that never ends."
_HALTS: dict[HaltKind, tuple[OutcomeWord, str]] = {
    "cpu": (
        "timeout",
        "Your code ran out of time ({cpu}). Look for a loop that never ends, or repeated work.",
    ),
    "wall": (
        "timeout",
        "Your code ran out of time ({wall}) while sleeping or waiting. Remove the wait.",
    ),
    "memory": ("memory", OUT_OF_MEMORY),
    "output": ("flood", f"Your code printed more than {{kb}} KB. Look for a print {_NEVER_ENDS}"),
    "disk": (
        "flood",
        f"Your code wrote more than {MOST_FILES_MB} MB of files. Look for a write {_NEVER_ENDS}",
    ),
    "input": ("input", "The input has ended, and your code goes on asking for more."),
}


def halted(halt: HaltKind, running: Running, budget: Budget, build: Build) -> Outcome:
    """For a process that is still running, and so can say where it is."""
    if halt == "deadline":
        return NOT_CHECKED
    word, template = _HALTS[halt]
    cause = template.format(
        cpu=plural(round(budget.cpu_seconds, 1), "second"),
        wall=plural(round(budget.wall_seconds, 1), "second"),
        kb=budget.output_kb,
    )
    if word != "input" and any(kind == "end" for kind, _ in running.events):
        cause += " The input had ended by then: check that your code stops when a read fails."
    toolchain = build.toolchain
    places: tuple[Place, ...] = ()
    if toolchain.locating_signal and halt != "memory":
        words = running.last_words(
            toolchain.locating_signal, lambda said: toolchain.end_of_location in said
        )
        places = toolchain.places(words.decode(errors="replace"))
    return failed(word, build.placed(Failure(cause), places), sameness=halt)


def crash_of(running: Running, build: Build) -> Crash | None:
    errors = running.errors.decode(errors="replace")
    skipped = max(0, len(errors) - _LONGEST_REPORT)
    if crash := build.toolchain.crash(errors[skipped:], running.exit_code):
        return replace(crash, starts_at=skipped + crash.starts_at)
    if running.exit_code is not None and running.exit_code < 0:
        name = signal.strsignal(-running.exit_code)
        return Crash("crashed", f"Your program crashed: {name}.", starts_at=len(errors))
    return None


def crashed(crash: Crash, build: Build) -> Outcome:
    problems = build.mending.problems
    if crash.problem is not None and crash.problem < len(problems):
        return build.syntax_failure(problems[crash.problem])
    if crash.word == "missing" and (lost := build.why_lost("main")):
        return lost
    failure = build.placed(Failure(crash.cause or "Your program crashed."), crash.places)
    return failed(crash.word, failure, sameness=crash.raised[0] if crash.raised else crash.cause)


def was_thrown(crash: Crash, build: Build) -> bool:
    """By a statement of the code's own, so that it can be the expected answer."""
    return bool(crash.raised) and "throw" in build.placed(Failure(""), crash.places).source
