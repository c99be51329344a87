"""`doctests`: the examples in the reference's docstrings, run with the student's names as
handles.
"""

from __future__ import annotations

import ast
import builtins
import doctest
import io
import traceback
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from functools import cache

from grader.analysis.scopes import Definition
from grader.analysis.source import Source
from grader.errors import suggestion
from grader.judge.answer_key import KeyEntry
from grader.judge.bench import defined_in
from grader.judge.feedback.display import shorten_lines
from grader.judge.feedback.errors import at_return, explain, failed
from grader.judge.kinds.calls.evaluation import bind
from grader.judge.submission import LoadedSubmission
from grader.model import Check, Failure, Outcome, Test
from grader.sandbox.host.sandbox import Sandbox
from grader.sandbox.shared.chance import reseed

from .interface import BrokenCheck, Kind, reference_fails
from .snippets import judged, run_snippet


class Doctests(Kind):
    def names_used(self, check: Check, reference: LoadedSubmission) -> set[str]:
        return {name for _, text in _docstrings_for(check, reference) for name in _names_in(text)}

    def record(
        self, checks: Sequence[Check], reference: LoadedSubmission, *, hidden: bool
    ) -> Iterator[KeyEntry]:
        for check in checks:
            for name, text in _docstrings_for(check, reference):
                test = Test(
                    f"doctest:{name}", f"The examples of {name}", check.id, hidden=check.hidden
                )
                entry = KeyEntry(test, node=_examples_only(text))
                outcome, entry.seconds = run_snippet(reference, _sources(entry.node), _timed, entry)
                if outcome.failure:
                    raise reference_fails(check, f"the examples of {name}", outcome)
                yield entry

    def run(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> Iterator[tuple[KeyEntry, Outcome]]:
        for entry in entries:
            yield entry, run_snippet(submission, _sources(entry.node), judged, entry, _run, True)


KIND = Doctests()


def _timed(reference: LoadedSubmission, entry: KeyEntry) -> tuple[Outcome, float]:
    return judged(reference, entry, _run, echo=True), reference.seconds_used()


def _docstrings_for(check: Check, reference: LoadedSubmission) -> list[tuple[str, str]]:
    try:
        found = [
            (name, text)
            for name, text in _docstrings(reference.source, check.text)
            if _names_in(text)
        ]
    except (ValueError, SyntaxError) as error:
        raise BrokenCheck(check, f"an example in {check.text} can't be read: {error}") from None
    if not found:
        advice = suggestion(
            check.text, [*defined_in(reference.source), *reference.bench.bundle.files]
        )
        raise BrokenCheck(
            check, f"the reference has no docstring with >>> examples in '{check.text}'. {advice}"
        )
    return found


def _docstrings(source: Source, subject: str) -> Iterator[tuple[str, str]]:
    """The name and text of each docstring with examples, in a function, a class or a file."""

    def below(node: ast.Module | Definition, name: str, file: str) -> Iterator[tuple[str, str]]:
        text = ast.get_docstring(node) or ""
        is_wanted = subject in (name, file) or name.startswith(f"{subject}.")
        if is_wanted and _examples(text):
            yield name or file, text
        if isinstance(node, ast.Module | ast.ClassDef):
            for member in node.body:
                if isinstance(member, Definition):
                    yield from below(member, f"{name}.{member.name}".lstrip("."), file)

    for source_file in source.own:
        yield from below(source_file.tree, "", source_file.file)


@cache
def _examples(text: str) -> list[doctest.Example]:
    return doctest.DocTestParser().get_examples(text)


def _sources(text: str) -> tuple[str, ...]:
    return tuple(example.source for example in _examples(text))


@cache
def _names_in(text: str) -> list[str]:
    nodes = (node for source in _sources(text) for node in ast.walk(ast.parse(source)))
    return sorted({node.id for node in nodes if isinstance(node, ast.Name)})


def _examples_only(text: str) -> str:
    """The rest of a docstring may explain the solution, and this goes into the student kit."""
    return "\n".join(
        ">>> " + example.source.rstrip("\n").replace("\n", "\n... ") + f"\n{example.want}"
        for example in _examples(text)
    )


def _run(submission: LoadedSubmission, entry: KeyEntry) -> Outcome:
    namespace = bind(_names_in(entry.node), submission.sandbox, submission.key)
    reseed()
    try:
        for example in _examples(entry.node):
            outcome = _run_example(example, namespace, submission)
            if outcome.failure:
                return outcome
        return Outcome()
    finally:
        vars(builtins).pop("_", None)  # Where Python's prompt keeps the last value that it showed.


def _run_example(
    example: doctest.Example, namespace: dict[str, object], submission: LoadedSubmission
) -> Outcome:
    sandbox, record = submission.sandbox, submission.sandbox.record
    flags = sum(flag for flag, is_on in example.options.items() if is_on)
    if flags & doctest.SKIP:
        return Outcome()
    wanted = example.want
    got, error = _execute(example.source, namespace, sandbox)
    if error is not None and example.exc_msg is not None and not record.halted:
        wanted, got = _as_exceptions(example.exc_msg, error, flags)
    elif error is not None and sandbox.raised(record.halted or error):
        return explain(record.halted or error, submission.source, record)
    elif error is not None:
        got = traceback.format_exception_only(error)[-1]
    if doctest.OutputChecker().check_output(wanted, got, flags):
        return Outcome()
    failure = Failure(
        "This example shows something else at Python's prompt.",
        call=example.source.strip(),
        expected=shorten_lines(wanted) or "(nothing)",
        actual=shorten_lines(got) or "(nothing)",
    )
    if record.last_call:
        failure = at_return(failure, submission.source, record.last_call)
    return failed("failed", failure)


def _as_exceptions(expected: str, error: BaseException, flags: int) -> tuple[str, str]:
    """Both without the type's module, which is the student's affair."""
    kind, colon, message = expected.partition(":")
    kind = kind.rpartition(".")[2]
    if flags & doctest.IGNORE_EXCEPTION_DETAIL:
        return f"{kind.strip()}\n", f"{type(error).__name__}\n"
    return kind + colon + message, f"{type(error).__name__}: {error}".rstrip(": ") + "\n"


def _execute(
    code: str, namespace: dict[str, object], sandbox: Sandbox
) -> tuple[str, BaseException | None]:
    with redirect_stdout(io.StringIO()) as output:
        try:
            exec(compile(code, "<doctest>", "single", dont_inherit=True), namespace)
        except BaseException as error:
            if not isinstance(error, Exception) and not sandbox.raised(error):
                raise
            return "", error
    text = output.getvalue()
    if text and not text.endswith("\n"):
        text += "\n"
    return text, None
