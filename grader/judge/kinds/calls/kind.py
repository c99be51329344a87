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
from grader.judge.kinds.pictured import has_pictures, pictures_of, require_a_picture
from grader.judge.kinds.snippets import concluded, judged, run_reading, run_snippet
from grader.judge.lab_setup import names_in_setup, setup_names
from grader.judge.submission import LoadedSubmission
from grader.model import Check, LabBundle, Outcome, Test
from grader.model.lab import WHOLE_FILE
from grader.sandbox.host.record import frames_of, was_thrown
from grader.sandbox.host.terms import Budget, Halted
from grader.sandbox.protocol.bounds import WireError
from grader.sandbox.protocol.handles import CannotCross

from .evaluation import expression, perform
from .verdicts import Standard, holder_of, verdict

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
            texts = (bundle.setup, *_calls(check, bundle))
            entry = _record_reading(reference, check) if _may_only_read(check, reference) else None
            yield entry or run_snippet(reference, texts, _record, check)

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
        drawn = [(entry, answer.pictures) for entry in entries for answer in entry.answers]
        require_a_picture([(entry, pictures) for entry, pictures in drawn if pictures], reference)

    def run(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> Iterator[tuple[KeyEntry, Outcome]]:
        setup = submission.bench.bundle.setup
        submission.ask_ahead(entries)
        for entry in entries:
            texts = (setup, *(answer.call for answer in entry.answers))
            if entry.only_reads and not submission.conditions.stand_ins:
                yield entry, run_reading(submission, texts, _read, entry)
            else:
                yield entry, run_snippet(submission, texts, judged, entry, _run, False)


KIND = Calls()


def _run(submission: LoadedSubmission, entry: KeyEntry) -> Outcome:
    """The answers come smallest first, so the first failure is the smallest."""
    for number, answer in enumerate(entry.answers):
        if number:
            submission.start_over()
        outcome = _try(submission, entry, answer)
        if outcome.failure:
            return (
                replace(outcome, signature=f"{outcome.signature}.{number}") if number else outcome
            )
    return Outcome()


def _read(submission: LoadedSubmission, entry: KeyEntry) -> Outcome:
    submission.begin_reading(entry)
    return concluded(submission, entry, _run)


def _try(submission: LoadedSubmission, entry: KeyEntry, answer: Answer) -> Outcome:
    has_moved = _begin_pictures(submission, answer.call, entry.compare)
    outcome = _verdict(submission, entry, answer)
    if outcome.failure and has_moved:  # Perhaps only to set the turtle up for a trial of their own.
        submission.start_over()
        _begin_pictures(submission, answer.call, entry.compare, go_home=True)
        if not _verdict(submission, entry, answer).failure:
            return Outcome()
    return outcome


def _begin_pictures(
    submission: LoadedSubmission, call: str, compare: Sequence[str], *, go_home: bool = False
) -> bool:
    """A variable draws nothing itself, so there it is the import's pictures that count."""
    if not has_pictures(compare) or expression(call).draws_nothing:
        return False
    sandbox = submission.sandbox
    return sandbox.request("begin_pictures", list(sandbox.modules), go_home) is True


def _verdict(submission: LoadedSubmission, entry: KeyEntry, answer: Answer) -> Outcome:
    sandbox, bench = submission.sandbox, submission.bench
    standard = Standard(answer, entry.compare, bench.checks[entry.test.check].tolerance)
    only_reads = entry.only_reads and not submission.conditions.stand_ins
    seen = perform(answer.call, sandbox, bench.bundle.setup, submission.key, only_reads=only_reads)
    submission.evidence.is_as_imported = only_reads and sandbox.record.has_only_read
    return verdict(seen, standard, sandbox, submission.source)


def _calls(check: Check, bundle: LabBundle) -> tuple[str, ...]:
    return (check.text,) if check.kind == "call" else bundle.drawn.get(check.id, ())


def _callee(call: str) -> str:
    """A function's name, or a method's after a dot."""
    return "".join(expression(call).function.rpartition(".")[1:])


def _may_only_read(check: Check, reference: LoadedSubmission) -> bool:
    if check.kind != "call" or check.picture:
        return False
    if has_pictures(check.compare) and not expression(check.text).draws_nothing:
        return False
    if check.text == WHOLE_FILE:
        return True
    own = set(expression(check.text).free).intersection(reference.key.names)
    if own:
        own -= names_in_setup(reference.bench.bundle.setup)
    callables = reference.sandbox.names.callables.values()
    return bool(own) and all(own.isdisjoint(names) for names in callables)


def _record_reading(reference: LoadedSubmission, check: Check) -> KeyEntry | None:
    """None if one of its variables turns out to hold an object."""
    texts = (reference.bench.bundle.setup, check.text)
    entry = run_reading(reference, texts, _record, check, True)
    return entry if entry.only_reads else None


def _record(reference: LoadedSubmission, check: Check, only_reads: bool = False) -> KeyEntry:
    calls = _calls(check, reference.bench.bundle)
    name = "what the file draws" if check.text == WHOLE_FILE else check.text
    if check.kind == "generate":
        name = (
            f"{expression(check.text).function.rpartition('.')[2]} on {len(calls)} generated inputs"
        )
    entry = KeyEntry(Test(check.text, name, check.id, hidden=check.hidden))
    advice = "can't be compared. Reduce it to plain data, or use a pytest test."
    if only_reads:
        reference.begin_reading()
    else:
        reference.begin_test()
    for call in calls:
        if not only_reads:
            reference.start_over()
        try:
            entry.answers.append(_answer(reference, check, call, only_reads=only_reads))
        except NotPlain as error:
            raise BrokenCheck(check, f"{call} gives a {error}, which {advice}") from None
        except (WireError, CannotCross) as error:
            raise BrokenCheck(check, f"{call} has a value that {error}, and so {advice}") from None
    entry.seconds = reference.seconds_used(imports=len(calls))
    entry.only_reads = only_reads and reference.evidence.is_as_imported
    entry.request = "" if only_reads else reference.sandbox.record.only_request()
    return entry


def answer_what_it_can(
    reference: LoadedSubmission, check: Check, budget: Budget, *, may_be_slow: bool
) -> list[Answer]:
    """The reference's answers to a check's calls, passing over those that it fails or is
    slow on.
    """
    bundle = reference.bench.bundle
    seconds = budget.cpu_seconds if may_be_slow else _QUICK_SECONDS
    texts = (bundle.setup, *_calls(check, bundle))
    return run_snippet(reference, texts, _answer_the_quick, check, budget, seconds)


def _answer_the_quick(
    reference: LoadedSubmission, check: Check, budget: Budget, seconds: float
) -> list[Answer]:
    answers, halts = [], 0
    for call in _calls(check, reference.bench.bundle):
        record = reference.sandbox.begin(budget)
        with suppress(BrokenCheck, NotPlain, WireError, CannotCross):
            answer = _answer(reference, check, call)
            if reference.seconds_used() < seconds:
                answers.append(answer)
        halts += bool(record.halted)
        if halts > _MOST_HALTS:
            break
    return answers


def _answer(
    reference: LoadedSubmission, check: Check, call: str, *, only_reads: bool = False
) -> Answer:
    sandbox, key, setup = reference.sandbox, reference.key, reference.bench.bundle.setup
    known = {*key.names, *key.imports, *setup_names(setup)}
    for name in expression(call).free:
        if name not in known and not hasattr(builtins, name):
            advice = suggestion(name, key.names)
            raise BrokenCheck(
                check, f"{call} uses '{name}', which the reference doesn't define. {advice}"
            )
    _begin_pictures(reference, call, check.compare)
    requests_before = sandbox.requests
    seen = perform(call, sandbox, setup, key, only_reads=only_reads)
    reference.evidence.is_as_imported = only_reads and sandbox.record.has_only_read
    if sandbox.requests == requests_before:
        raise BrokenCheck(
            check, f"{call} uses nothing from the student's file, so it tests nothing."
        )
    if seen.error is not None:
        _refuse_an_accident(seen.error, reference, check, call)
        return Answer(call, raised=type(seen.error).__name__, raised_at=seen.steps)
    is_result_compared = "result" in check.compare or not has_pictures(check.compare)
    return Answer(
        call,
        result=freeze(seen.result) if is_result_compared else "null",
        output=sandbox.record.console.output(),
        pictures=pictures_of(reference, check, holder_of(call, seen)),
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
