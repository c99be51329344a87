"""Outcomes, the rubric and people's marks, made into a score. All arithmetic is exact."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction

from grader.course import Lab
from grader.course.rubric import prerequisites
from grader.formats.text import listed, points
from grader.model import (
    Adjustment,
    Check,
    Outcome,
    Part,
    PartResult,
    Plan,
    Scorecard,
    Test,
    TestResult,
)

ZERO = Fraction(0)


class Scorer:
    """Lays today's rubric over the tests of one run on the reference, which may be an earlier one."""

    def __init__(self, lab: Lab, plan: Plan) -> None:
        self._lab, self._plan = lab, plan
        by_check: dict[str, list[Test]] = {}
        for test in plan.tests:
            by_check.setdefault(test.check, []).append(test)
        planned = {check for part in plan.parts for check in part.checks}
        self.tests: dict[str, list[Test]] = {}
        for part in lab.parts:
            checks = part.checks if planned.issuperset(part.checks) else self._as_it_was(part)
            self.tests[part.name] = [
                test for check in checks for test in by_check.get(check.id, [])
            ]

    def _as_it_was(self, part: Part) -> Sequence[Check]:
        """The part's tests have changed since, so its old ones stand until it is graded again."""
        gone = [
            old for old in self._plan.parts if old.name not in {new.name for new in self._lab.parts}
        ]
        same_name = [old for old in self._plan.parts if old.name == part.name]
        candidates = same_name or [old for old in gone if set(old.checks) & set(part.checks)]
        return candidates[0].checks if candidates else ()

    def parts(self, outcomes: Mapping[str, Outcome]) -> list[PartResult]:
        """Tests without an outcome are left out, as hidden ones are at home."""
        results, ruled_out, met = [], set[int](), set[int]()
        for part in self._lab.parts:
            tests = [
                TestResult(test, outcomes[test.id])
                for test in self.tests[part.name]
                if test.id in outcomes
            ]
            result = PartResult(
                part.name,
                _earned(part, tests),
                part.points,
                tests,
                part.bonus,
                part.manual,
                part.hint,
            )
            for number, mistake in enumerate(self._plan.mistakes):
                theirs = [mistake.signatures.get(r.test.id, "") for r in tests]
                if any(theirs) and number not in ruled_out:
                    if theirs == [r.outcome.signature for r in tests]:
                        result.mistake = result.mistake or mistake
                    elif (
                        number not in met
                    ):  # Its knock-on effects prove nothing without the mistake itself.
                        ruled_out.add(number)
                    met.add(number)
            if not result.passed and tests:
                by_tests = _earned(part, [r for r in tests if not r.test.rule])
                if by_tests and by_tests != result.score:
                    result.notes.append(
                        f"A rule isn't met, so this part earns nothing. Its tests gave {points(by_tests)}."
                    )
            if helpers := sorted({name for r in tests for name in r.outcome.stood_in}):
                result.notes.append(
                    f"Some tests failed with your {listed(helpers)} and passed with the staff's, so they count here."
                )
            results.append(result)
        return results


def _earned(part: Part, results: list[TestResult]) -> Fraction | None:
    checked = [result for result in results if result.outcome.word != "not_checked"]
    if not checked:
        return None
    failures = [result for result in checked if result.outcome.word != "passed"]
    if not failures:
        return part.points
    if part.all_or_nothing or any(result.test.rule for result in failures):
        return ZERO
    weighed = [result for result in checked if not result.test.rule]
    total = sum(result.test.weight for result in weighed)
    lost = sum(result.test.weight * (1 - result.outcome.credit) for result in failures)
    return part.points * (1 - Fraction(lost) / total) if total else ZERO


def total_up(card: Scorecard, lab: Lab, *, at_home: bool = False) -> None:
    """Sum the parts, take away those whose prerequisites aren't met, and apply the cap."""
    results, parts = (
        {result.name: result for result in card.parts},
        {part.name: part for part in lab.parts},
    )
    for part in lab.parts:
        unmet = [results[name] for name in prerequisites(part, parts) if not results[name].passed]
        unmet = [result for result in unmet if result.score is not None or not at_home]
        if unmet and (earned := results[part.name].score):
            names = listed([f"'{result.name}'" for result in unmet])
            reason = f"'{part.name}' counts only with {names} passed. It would have given {points(earned)}."
            card.adjustments.append(Adjustment("requires", -earned, reason))
    score = sum((result.score or ZERO for result in card.parts), ZERO) + sum(
        a.points for a in card.adjustments
    )
    if lab.cap is not None and score > lab.cap:
        card.adjustments.append(
            Adjustment("cap", lab.cap - score, f"The lab gives at most {points(lab.cap)}.")
        )
        score = lab.cap
    card.score = score
