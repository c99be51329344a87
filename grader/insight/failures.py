"""Students who fail in the same way, pass rates, and tests that may be at fault themselves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from grader.model import Mistake, Report, Scorecard, Test, TestResult, digest

GROUP_PREFIX = "group:"
_FEWEST_TO_JUDGE = 8


@dataclass
class Group:
    """Students with the same result on every test of one part."""

    id: str
    part: str
    failed: list[TestResult]
    """Smallest input first."""
    tests: int
    mistake: Mistake | None
    members: list[Scorecard] = field(default_factory=list)

    def typical(self, size_of: Callable[[Scorecard], int]) -> Scorecard:
        """The member whose code is of middling length, among a sample."""
        sample = sorted(self.members[:: max(1, len(self.members) // 25)], key=size_of)
        return sample[(len(sample) - 1) // 2]


def failure_groups(report: Report) -> list[Group]:
    """Largest first. A student is in one group for each part that they didn't pass."""
    groups: dict[tuple[object, ...], Group] = {}
    for card in report.scorecards:
        for part in card.parts if card.status == "graded" else ():
            if failed := [result for result in part.tests if result.outcome.failure]:
                key = (
                    part.name,
                    *((result.test.id, result.outcome.signature) for result in failed),
                )
                if key not in groups:
                    failed.sort(key=lambda result: result.size)
                    groups[key] = Group(
                        GROUP_PREFIX + digest(key)[:6],
                        part.name,
                        failed,
                        len(part.tests),
                        part.mistake,
                    )
                groups[key].members.append(card)
    return sorted(groups.values(), key=lambda group: -len(group.members))


@dataclass
class Rate:
    name: str
    passed: int = 0
    tried: int = 0
    test: Test | None = None
    suspicion: str = ""
    tests: list[Rate] = field(default_factory=list)

    @property
    def share(self) -> float:
        return self.passed / self.tried if self.tried else 0


def pass_rates(report: Report) -> list[Rate]:
    """For each automatic part, with those of its tests."""
    parts: dict[str, Rate] = {}
    records: dict[tuple[str, str], tuple[Rate, list[tuple[float, bool]], bool]] = {}
    for card in report.scorecards:
        results = [result.outcome.word == "passed" for result in card.results()]
        total = sum(results)
        for part in card.parts if card.status == "graded" else ():
            if not part.tests:
                continue
            rate = parts.setdefault(part.name, Rate(part.name))
            rate.tried += 1
            rate.passed += all(result.outcome.word == "passed" for result in part.tests)
            for result in {result.test.id: result for result in part.tests}.values():
                if (key := (part.name, result.test.id)) not in records:
                    rate.tests.append(Rate(result.test.name, test=result.test))
                    records[key] = rate.tests[-1], [], part.bonus
                passed = result.outcome.word == "passed"
                records[key][1].append(((total - passed) / max(1, len(results) - 1), passed))
    for rate, record, is_bonus in records.values():
        rate.tried, rate.passed = len(record), sum(passed for _, passed in record)
        rate.suspicion = "" if is_bonus else _suspicion(rate, record)
    return list(parts.values())


def _suspicion(rate: Rate, record: list[tuple[float, bool]]) -> str:
    """`record` has each student's share of the other tests, and whether they passed this one."""
    if rate.tried < _FEWEST_TO_JUDGE:
        return ""
    if rate.share <= 0.15:
        return f"Nearly everyone fails it: {rate.tried - rate.passed} of {rate.tried}."
    ranked = sorted(others for others, _ in record)
    bar = ranked[2 * len(ranked) // 3]
    bar = next((others for others in ranked if others > bar), bar) if bar == ranked[0] else bar
    best, rest = (
        [not passed for others, passed in record if (others >= bar) == top] for top in (True, False)
    )
    if min(sum(best), len(rest)) < 3:
        return ""
    chance = (
        rate.share * (1 - rate.share) * (1 / len(best) + 1 / len(rest))
    ) ** 0.5  # The gap's standard error.
    if sum(best) / len(best) - sum(rest) / len(rest) >= max(0.15, 2 * chance):
        return f"The best students fail it most: {sum(best)} of {len(best)}, against {sum(rest)} of the other {len(rest)}."
    return ""
