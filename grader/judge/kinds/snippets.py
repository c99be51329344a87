"""Runs a test that is a few lines of staff's Python, such as a call or a doctest."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from grader.analysis.purity import keeps_to_itself, tests_keep_to_themselves
from grader.judge.answer_key import KeyEntry
from grader.judge.feedback.errors import explain
from grader.judge.feedback.outcomes import UNUSABLE
from grader.judge.submission import LoadedSubmission
from grader.model import Outcome
from grader.model.shortcuts import is_on
from grader.sandbox.host.terms import Halted
from grader.sandbox.protocol.bounds import WireError
from grader.sandbox.protocol.handles import CannotCross

T = TypeVar("T")
Test = Callable[[LoadedSubmission, KeyEntry], Outcome]


def run_snippet(
    submission: LoadedSubmission, texts: tuple[str, ...], function: Callable[..., T], *args: Any
) -> T:
    """Call `function(submission, *args)`: here, if the texts that it runs can leave nothing
    behind.
    """
    imports = tuple(submission.key.imports.items())
    if is_on("shared-judge") and are_harmless(texts, imports):
        return function(submission, *args)
    return submission.apart(function, *args)


def run_reading(
    submission: LoadedSubmission, texts: tuple[str, ...], function: Callable[..., T], *args: Any
) -> T:
    """The same for a test that only reads. A fork would lose the import that these share, so it
    stays here with NumPy too, as a file of tests does."""
    if is_on("shared-judge") and _are_harmless_tests(texts, tuple(submission.key.imports.items())):
        return function(submission, *args)
    return run_snippet(submission, texts, function, *args)


@lru_cache(maxsize=20_000)
def _are_harmless_tests(texts: tuple[str, ...], imports: tuple[tuple[str, str], ...]) -> bool:
    trees = list(map(_parsed, texts))
    used = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    lines = [f"import {dotted} as {name}" for name, dotted in imports if name in used]
    return tests_keep_to_themselves([_parsed("\n".join(lines)), *trees], (), ())


@lru_cache(maxsize=20_000)
def are_harmless(texts: tuple[str, ...], imports: tuple[tuple[str, str], ...]) -> bool:
    return keeps_to_itself(map(_parsed, texts), given=dict(imports))


@lru_cache(maxsize=8)
def _parsed(text: str) -> ast.Module:
    return ast.parse(text)


def judged(submission: LoadedSubmission, entry: KeyEntry, test: Test, echo: bool) -> Outcome:
    """The outcome of one test, from its beginning to its end."""
    submission.begin_test(entry, echo=echo)
    return concluded(submission, entry, test)


def concluded(submission: LoadedSubmission, entry: KeyEntry, test: Test) -> Outcome:
    """The same for one that has begun."""
    try:
        submission.install_stand_ins()
        outcome = test(submission, entry)
    except BaseException as error:  # Comparing with an object of the student's runs their code too.
        if submission.sandbox.raised(error) or isinstance(error, Halted):
            outcome = explain(error, submission.source, submission.sandbox.record)
        elif isinstance(error, CannotCross | WireError | RecursionError):
            outcome = UNUSABLE
        else:
            raise
    return submission.end_test(entry, outcome)
