"""`calls` and `generate`: tests that are just a call, whose answer the reference supplies."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from grader.errors import suggestion
from grader.judge.answer_key import CHECKS_FILE, Answer, KeyEntry
from grader.judge.budget import reference_budget
from grader.judge.feedback.display import draw
from grader.judge.feedback.errors import explain
from grader.judge.frozen import NotPlain, freeze
from grader.judge.kinds.interface import BrokenCheck, Kind, reference_fails
from grader.judge.kinds.snippets import judged, run_snippet
from grader.judge.lab_setup import setup_names
from grader.judge.submission import LoadedSubmission
from grader.model import Check, LabBundle, Outcome, Test
from grader.sandbox.host.record import frames_of, was_thrown
from grader.sandbox.host.terms import Budget, Halted
from grader.sandbox.protocol.bounds import WireError
from grader.sandbox.protocol.handles import CannotCross

from .evaluation import expression, perform
from .verdicts import Standard, verdict

_MOST_HALTS = 10
_QUICK_SECONDS = 0.02


class Calls(Kind):
    sees_setup = True

    def names_used(self, check: Check, reference: LoadedSubmission) -> set[str]:
        return {
            name for call in _calls(check, reference.bench.bundle) for name in expression(call).free
        }

    def record(
        self, checks: Sequence[Check], reference: LoadedSubmission, *, hidden: bool
    ) -> Iterator[KeyEntry]:
        bundle = reference.bench.bundle
        for check in checks:
            yield run_snippet(reference, (bundle.setup, *_calls(check, bundle)), _record, check)

    def finish(self, entries: Sequence[KeyEntry], reference: LoadedSubmission) -> None:
        """A function that returns None on every call in the lab is judged by what else it does."""
        answers = [answer for entry in entries for answer in entry.answers]
        gives_values = {_callee(answer.call) for answer in answers if answer.result != "null"}
        for entry in entries:
            is_procedure = _callee(entry.answers[0].call) not in gives_values
            default = ("arguments", "output", "result") if is_procedure else ("result",)
            entry.compare = reference.bench.checks[entry.test.check].compare or default
            unused = {field: "" for field in ("output", "arguments") if field not in entry.compare}
            entry.answers = [replace(answer, **unused) for answer in entry.answers]

    def run(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> Iterator[tuple[KeyEntry, Outcome]]:
        setup = submission.bench.bundle.setup
        submission.ask_ahead(entries)
        for entry in entries:
            texts = (setup, *(answer.call for answer in entry.answers))
            yield entry, run_snippet(submission, texts, judged, entry, _run, False)


KIND = Calls()


def _run(submission: LoadedSubmission, entry: KeyEntry) -> Outcome:
    """The answers come smallest first, so the first failure is the smallest."""
    sandbox, bench = submission.sandbox, submission.bench
    tolerance = bench.checks[entry.test.check].tolerance
    for number, answer in enumerate(entry.answers):
        if number:
            submission.start_over()
        seen = perform(answer.call, sandbox, bench.bundle.setup, submission.key)
        outcome = verdict(
            seen, Standard(answer, entry.compare, tolerance), sandbox.record, submission.source
        )
        if outcome.failure:
            return (
                replace(outcome, signature=f"{outcome.signature}.{number}") if number else outcome
            )
    return Outcome()


def _calls(check: Check, bundle: LabBundle) -> tuple[str, ...]:
    return (check.text,) if check.kind == "call" else bundle.drawn.get(check.id, ())


def _callee(call: str) -> str:
    """A function's name, or a method's after a dot."""
    return "".join(expression(call).function.rpartition(".")[1:])


def _record(reference: LoadedSubmission, check: Check) -> KeyEntry:
    calls = _calls(check, reference.bench.bundle)
    name = check.text
    if check.kind == "generate":
        name = (
            f"{expression(check.text).function.rpartition('.')[2]} on {len(calls)} generated inputs"
        )
    entry = KeyEntry(Test(check.text, name, check.id, hidden=check.hidden))
    advice = "can't be compared. Reduce it to plain data, or use a pytest test."
    reference.begin_test()
    for call in calls:
        reference.start_over()
        try:
            entry.answers.append(_answer(reference, check, call))
        except NotPlain as error:
            raise BrokenCheck(check, f"{call} gives a {error}, which {advice}") from None
        except (WireError, CannotCross) as error:
            raise BrokenCheck(check, f"{call} has a value that {error}, and so {advice}") from None
    entry.seconds = reference.seconds_used(imports=len(calls))
    entry.request = reference.sandbox.record.only_request()
    return entry


def answer_what_it_can(reference: LoadedSubmission, check: Check, budget: Budget) -> list[Answer]:
    """The reference's answers to a check's calls, passing over those that it fails or is
    slow on.
    """
    bundle = reference.bench.bundle
    return run_snippet(
        reference, (bundle.setup, *_calls(check, bundle)), _answer_the_quick, check, budget
    )


def _answer_the_quick(reference: LoadedSubmission, check: Check, budget: Budget) -> list[Answer]:
    answers, halts = [], 0
    for call in _calls(check, reference.bench.bundle):
        record = reference.sandbox.begin(budget)
        with suppress(BrokenCheck, NotPlain, WireError, CannotCross):
            answer = _answer(reference, check, call)
            if reference.seconds_used() < _QUICK_SECONDS:
                answers.append(answer)
        halts += bool(record.halted)
        if halts > _MOST_HALTS:
            break
    return answers


def _answer(reference: LoadedSubmission, check: Check, call: str) -> Answer:
    sandbox, key, setup = reference.sandbox, reference.key, reference.bench.bundle.setup
    known = {*key.names, *key.imports, *setup_names(setup)}
    for name in expression(call).free:
        if name not in known and not hasattr(builtins, name):
            advice = suggestion(name, key.names)
            raise BrokenCheck(
                check, f"{call} uses '{name}', which the reference doesn't define. {advice}"
            )
    requests_before = sandbox.requests
    seen = perform(call, sandbox, setup, key)
    if sandbox.requests == requests_before:
        raise BrokenCheck(
            check, f"{call} uses nothing from the student's file, so it tests nothing."
        )
    if seen.error is not None:
        _refuse_an_accident(seen.error, reference, check, call)
        return Answer(call, raised=type(seen.error).__name__, raised_at=seen.steps)
    return Answer(
        call,
        result=freeze(seen.result),
        output=sandbox.record.console.output(),
        arguments=freeze(seen.arguments, lenient=True),
        picture=_picture(reference, check, call) if check.picture else "",
    )


def _refuse_an_accident(
    error: BaseException, reference: LoadedSubmission, check: Check, call: str
) -> None:
    """An exception is the expected answer only if a `raise` statement in the reference threw it."""
    frames = frames_of(error)
    if frames is None:
        raise BrokenCheck(
            check, f"{call} fails with {type(error).__name__}: {error}. Correct the call."
        )
    place = reference.source.deepest(frames)
    is_assertion = place is not None and place[0].line(place[1].line).startswith("assert")
    if is_assertion or not was_thrown(error):
        raise reference_fails(
            check, call, explain(error, reference.source, reference.sandbox.record)
        )


def _picture(reference: LoadedSubmission, check: Check, call: str) -> str:
    bench, line = reference.bench, expression(call)
    if not line.is_call or line.before:
        raise BrokenCheck(check, f"'picture' needs a plain call, and {call} isn't one.")
    tree = ast.parse(call, mode="eval")
    tree.body.func = ast.Name(check.picture)  # type: ignore[attr-defined]
    key = replace(reference.key, names=[*reference.key.names, check.picture])
    bench.reference.begin(reference_budget(bench.bundle.limits))
    seen = perform(ast.unparse(tree), bench.reference, bench.bundle.setup, key)
    try:
        if seen.error:
            raise seen.error
        drawn: Any = seen.result or ""
        return drawn if isinstance(drawn, str) else draw(**drawn)
    except (Exception, Halted) as error:
        problem = f"the picture {check.picture} in {CHECKS_FILE} fails on {call}: {error!r}"
        raise BrokenCheck(check, problem) from None
