"""Runs a lab's tests on small changes to its reference, and finds those that they let through."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from msgspec import structs

from grader.analysis.mutants import Mutant, mutants
from grader.analysis.source import SourceFile
from grader.execution.pool import Job, judge_each
from grader.formats.cells import find_cells, place_in_cell
from grader.judge.answer_key import solution_files
from grader.judge.kinds.interface import kind_named
from grader.languages import language_of
from grader.languages.braces.mutants import mutants as token_mutants
from grader.model import Run

from .input_search import exposing_calls, with_short_limits

MOST_MUTANTS = 500


@dataclass(frozen=True)
class Survivor:
    place: str
    diff: list[str]
    """The lines that differ from the reference, each starting with - or +."""
    exposed_by: str | None
    """A call on which it differs from the reference. Empty if a search found none."""


@dataclass(frozen=True)
class MutationResult:
    tried: int
    survivors: list[Survivor]
    ungraded: list[tuple[Mutant, str]]
    """Mutants on which the grader itself failed, each with the error."""

    @property
    def killed(self) -> int:
        return self.tried - len(self.survivors) - len(self.ungraded)

    @property
    def percent_killed(self) -> Fraction:
        if not self.tried:
            return Fraction(100)
        return Fraction(100 * self.killed, self.tried)


def try_mutants(job: Job, jobs: int, progress: Callable[[int, int], None]) -> MutationResult | None:
    """None if the unchanged reference fails too, so that a kill would prove nothing."""
    job = _with_tests_of_behaviour(job)
    language = language_of(job.bundle.files, job.bundle.building.commands)
    if not job.key.entries or "mutants" not in language.has:
        return MutationResult(tried=0, survivors=[], ungraded=[])
    reference = solution_files(job.bundle)
    files = job.bundle.graded_files
    every = _of_tokens(job, reference) if language.is_compiled else _of_python(files, reference)
    made = {str(n): mutant for n, mutant in enumerate(_sample(every))}
    works = {
        number: {**reference, mutant.file: mutant.text.encode()} for number, mutant in made.items()
    }
    controlled = _controlled(job, reference)
    if controlled is None:
        return None
    runs = judge_each(controlled, works, jobs, progress)
    if language.is_compiled:  # One that doesn't compile has shown nothing about the tests.
        runs = {number: run for number, run in runs.items() if run.compiles}
    alive = {number: works[number] for number, run in runs.items() if _passes(run)}
    exposed = {} if language.is_compiled else exposing_calls(job, alive, jobs)
    unexposed = None if language.is_compiled else ""
    return MutationResult(
        tried=len(runs),
        survivors=[_survivor(made[n], reference, exposed.get(n, unexposed)) for n in alive],
        ungraded=[(made[number], run.error) for number, run in runs.items() if run.error],
    )


def _with_tests_of_behaviour(job: Job) -> Job:
    """A mutant that only breaks a rule of style has shown nothing about the tests."""
    kinds = {check.id: kind_named(check.kind) for check in job.bundle.checks}
    entries = [entry for entry in job.key.entries if kinds[entry.test.check].tests_behaviour]
    return replace(job, key=structs.replace(job.key, entries=entries))


def _of_tokens(job: Job, reference: dict[str, bytes]) -> list[Mutant]:
    """A main that no test runs is only there to try the code out."""
    spared = () if job.key.runs_programs else ("main",)
    return [
        Mutant(name, line, text)
        for name in job.bundle.graded_files
        for line, text in token_mutants(reference[name].decode(), spared)
    ]


def _of_python(files: list[str], reference: dict[str, bytes]) -> list[Mutant]:
    made = []
    for name in files:
        shown = _lines_that_only_show(SourceFile(name, reference[name]))
        made += [each for each in mutants(name, reference[name].decode()) if each.line not in shown]
    return made


def _sample(made: list[Mutant]) -> list[Mutant]:
    """If there are too many, one that is spread evenly over the code."""
    if len(made) <= MOST_MUTANTS:
        return made
    return [made[n * len(made) // MOST_MUTANTS] for n in range(MOST_MUTANTS)]


def _lines_that_only_show(source_file: SourceFile) -> set[int]:
    """A notebook's cell often ends in a name or a call, just to have it displayed."""
    lines = set()
    for cell in source_file.cells:
        inside = [node for node in source_file.tree.body if node.lineno <= cell.last_line]
        if inside and isinstance(inside[-1], ast.Expr):
            lines.add(inside[-1].lineno)
    return lines


def _controlled(job: Job, reference: dict[str, bytes]) -> Job | None:
    """The quickest terms for mutants on which the unchanged reference passes."""
    for bundle in (with_short_limits(job.bundle), job.bundle):
        quick = replace(job, bundle=bundle, fail_fast=True)
        runs = judge_each(quick, {"control": reference}, jobs=1)
        if _passes(runs["control"]):
            return quick
    return None


def _passes(run: Run) -> bool:
    return not run.error and not any(outcome.failure for outcome in run.outcomes.values())


def _survivor(mutant: Mutant, reference: dict[str, bytes], exposed_by: str | None) -> Survivor:
    before = reference[mutant.file].decode().split("\n")
    after = mutant.text.split("\n")
    diff = list(difflib.unified_diff(before, after, n=0, lineterm=""))
    hunks = diff[2:]  # After the two lines that name the files.
    in_a_cell = place_in_cell(find_cells(mutant.text), mutant.line)
    return Survivor(
        place=in_a_cell or f"{mutant.file}, line {mutant.line}",
        diff=[line for line in hunks if not line.startswith("@@")],
        exposed_by=exposed_by,
    )
