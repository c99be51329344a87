"""The examples in the reference's docstrings, as tests. They run here, with the student's names as handles."""

from __future__ import annotations

import ast
import doctest
import io
import random
import traceback
from collections.abc import Iterator
from contextlib import redirect_stdout

from grader.model import Failure, Outcome
from grader.sandbox.box import Sandbox

from .calls import Attempt, bind
from .explain import at_return, explain, failed
from .scopes import Definition
from .show import shorten_lines
from .source import Source


def docstrings(source: Source, subject: str) -> Iterator[tuple[str, str]]:
    """The name and text of each docstring with examples, in a function, a class or a file. Raises ValueError."""

    def below(node: ast.Module | Definition, name: str, file: str) -> Iterator[tuple[str, str]]:
        text = ast.get_docstring(node) or ""
        if (subject in (name, file) or name.startswith(f"{subject}.")) and doctest.DocTestParser().get_examples(text):
            yield name or file, text
        for member in node.body if isinstance(node, ast.Module | ast.ClassDef) else ():
            if isinstance(member, Definition):
                yield from below(member, f"{name}.{member.name}".lstrip("."), file)

    for unit in source.own:
        yield from below(unit.tree, "", unit.file)


def names_in(text: str) -> set[str]:
    trees = [ast.parse(example.source) for example in doctest.DocTestParser().get_examples(text)]
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def examples_only(text: str) -> str:
    """The rest of a docstring may explain the solution, and this goes into the student kit."""
    examples = doctest.DocTestParser().get_examples(text)
    return "\n".join(">>> " + e.source.rstrip("\n").replace("\n", "\n... ") + f"\n{e.want}" for e in examples)


def run_doctest(text: str, attempt: Attempt) -> Outcome:
    sandbox, namespace = attempt.sandbox, bind(sorted(names_in(text)), attempt.sandbox, attempt.key)
    random.seed(0)
    for example in doctest.DocTestParser().get_examples(text):
        flags = sum(flag for flag, on in example.options.items() if on)
        if flags & doctest.SKIP:
            continue
        got, error = _execute(example.source, namespace, sandbox)
        wanted = example.want
        if error is not None and example.exc_msg is not None and not sandbox.breach:
            # The type's module is the student's affair.
            wanted, got = example.exc_msg, f"{type(error).__name__}: {error}".rstrip(": ") + "\n"
            kind, colon, message = wanted.partition(":")
            wanted = kind.rpartition(".")[2] + colon + message
            if flags & doctest.IGNORE_EXCEPTION_DETAIL:
                wanted, got = (line.partition(":")[0].strip() + "\n" for line in (wanted, got))
        elif error is not None and sandbox.raised(sandbox.breach or error):
            return explain(sandbox.breach or error, attempt.source, sandbox)
        elif error is not None:
            got = traceback.format_exception_only(error)[-1]
        if not doctest.OutputChecker().check_output(wanted, got, flags):
            failure = Failure(
                "This example shows something else at Python's prompt.",
                example.source.strip(), shorten_lines(wanted) or "(nothing)", shorten_lines(got) or "(nothing)",
            )  # fmt: skip
            return failed(
                "failed", at_return(failure, attempt.source, sandbox.last_call) if sandbox.last_call else failure
            )
    return Outcome()


def _execute(code: str, namespace: dict[str, object], sandbox: Sandbox) -> tuple[str, BaseException | None]:
    with redirect_stdout(io.StringIO()) as output:
        try:
            exec(compile(code, "<doctest>", "single", dont_inherit=True), namespace)
        except BaseException as error:
            if not isinstance(error, Exception) and not sandbox.raised(error):
                raise
            return "", error
    text = output.getvalue()
    return text if text.endswith("\n") or not text else f"{text}\n", None
