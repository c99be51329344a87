"""Tests a lab: right solutions must pass it, wrong ones and mutants must not, and it must not vary."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

from grader.analysis.mutants import mutants
from grader.course import Lab
from grader.course.lab_files import read_tree
from grader.errors import UserError
from grader.execution.pool import Job, judge_each
from grader.formats.text import listed, plural, points
from grader.gradebook.scoring import Scorer
from grader.judge.answer_key import AnswerKey, solution_files
from grader.model import LabBundle, Plan, Run
from grader.workflows.prepare import make_key, read_bundle, secrets_of
from grader.workflows.variants import Example, examples, starter

from .input_search import exposing_calls, with_short_limits

MOST_MUTANTS = 500


@dataclass(frozen=True)
class Survivor:
    place: str
    diff: list[str]
    exposed_by: str


@dataclass
class Verification:
    bundle: LabBundle
    findings: list[tuple[bool, str]] = field(default_factory=list)
    survivors: list[Survivor] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(holds for holds, _ in self.findings)

    def note(self, good: str, problems: list[str]) -> None:
        self.findings += [(False, problem) for problem in problems] or [(True, good)]


def verify(lab: Lab, jobs: int, progress: Callable[[int, int], None]) -> Verification:
    """Raises LabError if the lab can't be run at all."""
    if lab.kit:
        raise UserError(
            f"{lab.course.root} is a student kit, which has no reference. Use 'grader check' here."
        )
    bundle = read_bundle(lab)
    key, result = make_key(lab, bundle), Verification(bundle)
    job = Job(bundle, key, secrets_of(lab))
    right = [Example("the reference", solution_files(bundle)), *_named(bundle, "solutions")]
    wrong = _named(bundle, "mistakes")
    blank = starter(bundle.files, dict(read_tree(lab.folder)))
    everyone = {example.name: example.files for example in [*right, *wrong, *filter(None, [blank])]}
    runs = judge_each(job, everyone, jobs)

    def losses(example: Example, *, bonus: bool) -> list[str]:
        parts = Scorer(lab, Plan(lab.parts, tuple(key.tests))).parts(runs[example.name].outcomes)
        results = [result for part in parts if bonus or not part.bonus for result in part.tests]
        return [f"{r.test.name} ({r.outcome.failure.cause})" for r in results if r.outcome.failure]

    result.findings += [
        (False, f"{name} could not be graded. {run.error}")
        for name, run in runs.items()
        if run.error
    ]
    result.note(
        f"The reference and {plural(len(right) - 1, 'other right solution')} get full marks.",
        [
            f"{example.name} should get full marks, and fails {lost[0]}"
            for example in right
            if (lost := losses(example, bonus=False))
        ],
    )
    problems = [
        f"{e.name} gets full marks. Add a test that catches it."
        for e in wrong
        if not losses(e, bonus=True)
    ]
    problems += [
        f"{e.name} has no hint. Start it with a line '# hint: ...'." for e in wrong if not e.hint
    ]
    if blank and not losses(blank, bonus=False):
        problems.append("The starter gets full marks. Take the solution out of it, or add tests.")
    result.note(
        f"{'The starter and ' if blank else ''}{plural(len(wrong), 'known mistake')} lose marks.",
        problems,
    )
    result.note("Two runs agree.", _disagreements(lab, job, everyone, runs, jobs))
    result.note("Every test is in the rubric.", _unlisted(bundle, key))
    _mutate(lab, job, result, jobs, progress)
    return result


def _named(bundle: LabBundle, folder: str) -> list[Example]:
    return [Example(f"{folder}/{e.name}", e.files, e.hint) for e in examples(bundle, folder)]


def _disagreements(
    lab: Lab, job: Job, everyone: dict[str, dict[str, bytes]], runs: dict[str, Run], jobs: int
) -> list[str]:
    again = make_key(lab, job.bundle)
    answers = {entry.test.id: entry.answers for entry in again.entries}
    varying = {
        entry.test.name for entry in job.key.entries if answers.get(entry.test.id) != entry.answers
    }
    names = {test.id: test.name for test in job.key.tests}
    for name, run in judge_each(job, dict(reversed(everyone.items())), jobs).items():
        first = runs[name].outcomes
        varying |= {
            names[t] for t, o in run.outcomes.items() if t in first and o.credit != first[t].credit
        }
    return [
        f"Two runs disagree on {name}. Does it depend on the clock, or on chance?"
        for name in sorted(varying)
    ]


def _unlisted(bundle: LabBundle, key: AnswerKey) -> list[str]:
    named = {check.text.partition("::")[0] for check in bundle.checks if check.kind == "pytest"}
    files = [
        name
        for name, content in bundle.staff_files.items()
        if re.search(r"(^|/)test_[^/]*\.py$|_test\.py$", name)
        and re.search(rb"(?m)^\s*def test", content)
    ]
    left_out = [*key.unlisted, *(name for name in files if name not in named)]
    return (
        [f"The rubric leaves out {listed(left_out)}. Add each to a part, or delete it."]
        if left_out
        else []
    )


def _mutate(
    lab: Lab, job: Job, result: Verification, jobs: int, progress: Callable[[int, int], None]
) -> None:
    reference = solution_files(job.bundle)
    made = [
        m
        for name in lab.files
        if name.endswith(".py")
        for m in mutants(name, reference[name].decode())
    ]
    if len(made) > MOST_MUTANTS:
        made = [made[n * len(made) // MOST_MUTANTS] for n in range(MOST_MUTANTS)]
    works = {
        str(n): {**reference, mutant.file: mutant.text.encode()} for n, mutant in enumerate(made)
    }
    trial = _controlled(job, reference)
    if trial is None:
        result.findings.append(
            (
                False,
                "No mutant was tried: one that changes nothing fails too, so a kill would prove nothing.",
            )
        )
        return
    runs = judge_each(trial, works, jobs, progress)
    erred = [number for number, run in runs.items() if run.error]
    alive = {number: works[number] for number, run in runs.items() if _passes(run)}
    exposed = exposing_calls(job, alive, jobs)
    for number in alive:
        mutant = made[int(number)]
        lines = difflib.unified_diff(
            reference[mutant.file].decode().split("\n"), mutant.text.split("\n"), n=0, lineterm=""
        )
        diff = [line for line in list(lines)[2:] if not line.startswith("@@")]
        result.survivors.append(
            Survivor(f"{mutant.file}, line {mutant.line}", diff, exposed.get(number, ""))
        )
    killed = len(made) - len(alive) - len(erred)
    share = Fraction(100 * killed, len(made)) if made else Fraction(100)
    summary = (
        f"The tests kill {killed} of {plural(len(made), 'mutant')}: {int(share)}%, "
        f"where {points(lab.mutants_killed)}% are needed."
    )
    if erred:
        first = made[int(erred[0])]
        summary += (
            f" {len(erred)} could not be graded, which is no kill. The first is in {first.file}, "
            f"line {first.line}: {runs[erred[0]].error}"
        )
    result.findings.append((share >= lab.mutants_killed, summary))


def _controlled(job: Job, reference: dict[str, bytes]) -> Job | None:
    """The quickest terms for mutants on which the unchanged reference passes."""
    for bundle in (with_short_limits(job.bundle), job.bundle):
        trial = Job(bundle, job.key, job.secrets, fail_fast=True)
        if _passes(judge_each(trial, {"control": reference}, 1)["control"]):
            return trial
    return None


def _passes(run: Run) -> bool:
    return not run.error and not any(outcome.failure for outcome in run.outcomes.values())
