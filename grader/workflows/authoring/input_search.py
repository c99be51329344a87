"""Looks for inputs beyond a lab's own: ones that a reference can answer, and ones that tell a mutant from it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice, zip_longest
from typing import Any

from msgspec.structs import replace

from grader.execution.pool import Job, judge_each
from grader.judge.answer_key import Answer, AnswerKey, KeyEntry
from grader.judge.bench import Bench
from grader.judge.budget import budget_for
from grader.judge.feedback.display import show
from grader.judge.kinds.calls.evaluation import expression
from grader.judge.kinds.calls.generate import draw_calls
from grader.judge.kinds.calls.kind import answer_what_it_can
from grader.judge.prepare import loaded_reference
from grader.model import Check, LabBundle, Test

_PROBE = Check("generate", "probe")
_MOST_CALLS = 400
_SHORT_SECONDS = 0.4


def with_short_limits(bundle: LabBundle) -> LabBundle:
    """Many mutants never end, and each would use up the whole limit."""
    seconds = min(_SHORT_SECONDS, bundle.limits.cpu_seconds)
    return replace(bundle, limits=replace(bundle.limits, cpu_seconds=seconds, wall_seconds=None))


def answerable(
    bundle: LabBundle, calls: Iterable[str], secrets: Sequence[str] = ()
) -> tuple[list[Answer], AnswerKey]:
    """What the reference answers to those of the calls that it can, and a key that knows their names."""
    bundle = replace(with_short_limits(bundle), checks=(_PROBE,), drawn={_PROBE.id: tuple(calls)})
    with closing(Bench(bundle, {}, secrets)) as bench, loaded_reference(bench, {}) as reference:
        return answer_what_it_can(reference, _PROBE, budget_for(bundle.limits)), reference.key


def exposing_calls(
    job: Job, survivors: Mapping[str, dict[str, bytes]], jobs: int
) -> dict[str, str]:
    """For each survivor that one can be found for, a call on which it differs from the reference."""
    if not survivors:
        return {}
    answers, key = answerable(job.bundle, _candidates(job), job.secrets)
    compare = {
        expression(e.answers[0].call).function: e.compare for e in job.key.entries if e.answers
    }
    groups: dict[str, list[Answer]] = {}
    for answer in answers:
        groups.setdefault(expression(answer.call).function, []).append(answer)
    for function, group in groups.items():
        usual = (
            ("result",)
            if any(answer.result != "null" for answer in group)
            else ("arguments", "output", "result")
        )
        key.entries.append(
            KeyEntry(Test(function, function, _PROBE.id), 0.1, group, compare.get(function, usual))
        )
    bundle = replace(with_short_limits(job.bundle), checks=(_PROBE,))
    found = {}
    for name, run in judge_each(
        Job(bundle, key, job.secrets, fail_fast=True), survivors, jobs
    ).items():
        for outcome in run.outcomes.values():
            if failure := outcome.failure:
                difference = (
                    f" gives {failure.actual}, not {failure.expected}" if failure.actual else ""
                )
                found[name] = failure.call + (difference or f": {failure.cause}")
    return found


def _candidates(job: Job) -> list[str]:
    """More draws from the lab's strategies, and its own calls with one value nudged."""
    streams: list[Iterable[str]] = []
    for check in job.bundle.checks:
        if check.kind == "generate":
            with suppress(ValueError):
                streams.append(draw_calls(check.text, job.bundle.setup, check.examples + 200))
    for entry in job.key.entries:
        if seed := entry.sample or (len(entry.answers) == 1 and entry.answers[0].call):
            streams.append(_nudged(seed))
    in_turn = dict.fromkeys(call for calls in zip_longest(*streams) for call in calls if call)
    return sorted(islice(in_turn, _MOST_CALLS), key=lambda call: (len(call), call))


def _nudged(call: str) -> Iterator[str]:
    try:
        tree = ast.parse(call)
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            for position, argument in enumerate(list(node.args)):
                with suppress(ValueError, TypeError):
                    for value in _neighbours(ast.literal_eval(argument)):
                        node.args[position] = ast.Name(show(value, 10_000))
                        yield "; ".join(map(ast.unparse, tree.body))
                node.args[position] = argument


def _neighbours(value: Any) -> Iterator[Any]:
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value + 1, value - 1, 0, 1, -1, 2, -value, value * 2, 3, 10)
    elif isinstance(value, list) and value and all(isinstance(row, list) for row in value):
        yield from (
            value[::-1],
            [row[::-1] for row in value],
        )  # A grid of another shape is seldom a fair input.
    elif type(value) in (str, list, tuple):
        yield from (
            value[:0],
            value[:1],
            value[1:],
            value[:-1],
            value[::-1],
            value + value[-1:],
            value + value,
        )
        if isinstance(value, str):
            yield from (value.swapcase(), f" {value} ")
        else:
            for position, item in enumerate(value[:8]):
                for other in islice(_neighbours(item), 3):
                    yield type(value)([*value[:position], other, *value[position + 1 :]])
