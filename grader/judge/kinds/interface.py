"""What a kind of check must provide, and the table of the kinds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module

from grader.judge.answer_key import KeyEntry
from grader.judge.apart import PassedOn
from grader.judge.submission import LoadedSubmission
from grader.model import Check, Failure, Outcome

# In the order in which they run. Imported on demand: a lab without test files never loads pytest.
_MODULES = {
    "call": "calls.kind",
    "generate": "calls.kind",
    "doctest": "doctests.kind",
    "pytest": "pytest.kind",
    "run": "runs.kind",
    "student_tests": "student_tests.kind",
    "lint": "lint.kind",
    "rule": "rules",
}


class Kind:
    """Each module of the table has one, as `KIND`. It keeps no state of its own."""

    judges_last = False
    """Its verdicts rest on what all other tests ran, so they are reached after the hidden ones."""
    sees_setup = False
    """The names of the lab's `setup` take precedence in its text."""
    imports_the_code = True
    tests_behaviour = True
    """It can tell a mutant of the reference by what that does."""

    def validate(self, check: Check, reference: LoadedSubmission) -> None:
        """Raises BrokenCheck for what is wrong with the check's text. Nothing is loaded yet."""

    def names_used(self, check: Check, reference: LoadedSubmission) -> set[str]:
        """The free names in the check's text, which the module or the standard library must
        supply.
        """
        return set()

    def inspect(self, checks: Sequence[Check], submission: LoadedSubmission) -> None:
        """Look at the source before it is compiled, and plant probes in it."""

    def record(
        self, checks: Sequence[Check], reference: LoadedSubmission, *, hidden: bool
    ) -> Iterator[KeyEntry]:
        """Run the checks on the reference, and give their tests. Raises BrokenCheck."""
        raise NotImplementedError

    def finish(self, entries: Sequence[KeyEntry], reference: LoadedSubmission) -> None:
        """Settle what depends on all of its entries together."""

    def for_a_kit(self, entries: list[KeyEntry], check: Check) -> list[KeyEntry]:
        """What students get of one check's public entries."""
        return entries

    def run(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> Iterator[tuple[KeyEntry, Outcome]]:
        raise NotImplementedError


@cache
def kind_named(name: str) -> Kind:
    kind: Kind = import_module(f"{__package__}.{_MODULES[name]}").KIND
    return kind


def by_kind(checks: Iterable[Check]) -> dict[Kind, list[Check]]:
    """In the order in which the kinds run."""
    checks = list(checks)
    used = {check.kind for check in checks}
    groups: dict[Kind, list[Check]] = {kind_named(name): [] for name in _MODULES if name in used}
    for check in checks:
        groups[kind_named(check.kind)].append(check)
    return groups


class BrokenCheck(PassedOn):
    """The lab's author must mend this check. Whoever knows where it is written adds that."""

    def __init__(self, check: Check, message: str) -> None:
        super().__init__(check, message)
        self.check = check
        self.message = message


def reference_fails(check: Check, name: str, outcome: Outcome) -> BrokenCheck:
    failure = outcome.failure or Failure("")
    facts = {
        "call": failure.call,
        "expected": failure.expected,
        "actual": failure.actual,
        "at": f"{failure.file}, line {failure.line}" if failure.line else "",
    }
    details = "".join(f"\n  {label}: {text}" for label, text in facts.items() if text)
    message = f"the reference fails {name}. Correct the test or the reference."
    if failure.is_refusal:
        message = (
            f"the sandbox's confinement keeps the reference from passing {name}, "
            "though both may be right. Have them do without what was refused."
        )
    return BrokenCheck(check, f"{message}\n  {failure.cause}{details}")
