"""What every renderer shares: hiding hidden tests, folding repeats, and a failure as plain text."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from msgspec.structs import replace

from grader.formats.text import inert
from grader.model import Failure, Mistake, Outcome, PartResult, Report, Scorecard, Test, TestResult

STATUS_WORDS = {
    "graded": "graded", "missing": "nothing handed in", "needs_review": "needs a person",
    "grader_error": "grader error", "pending": "not graded yet", "excused": "excused",
}  # fmt: skip
OUTCOME_WORDS = {
    "error": "raised an error", "timeout": "ran out of time", "memory": "ran out of memory", "flood": "wrote too much",
    "input": "asked for input", "syntax": "syntax error", "missing": "not defined", "rule": "rule not met",
    "partial": "partly right", "not_checked": "not checked",
}  # fmt: skip


def for_students(report: Report) -> Report:
    """The same report without staff's flags, and with nothing of a hidden test but its outcome."""
    return replace(
        report, scorecards=[_for_student(card) for card in report.scorecards], for_students=True
    )


def _for_student(card: Scorecard) -> Scorecard:
    parts, count = [], 0
    for part in card.parts:
        tests = []
        for result in part.tests:
            test, outcome = result.test, result.outcome
            if test.hidden and not test.rule:
                count += 1
                test = Test(
                    f"hidden-{count}",
                    f"hidden test {count}",
                    "",
                    True,
                    False,
                    test.weight,
                    test.number,
                    test.visibility,
                )
            if test.hidden:
                outcome = Outcome(outcome.word, outcome.credit, stood_in=outcome.stood_in)
            tests.append(TestResult(test, outcome))
        mark = part.mark and replace(part.mark, reason="", author="", basis="")
        parts.append(
            replace(
                part,
                tests=tests,
                mark=mark,
                mistake=part.mistake and Mistake("", part.mistake.hint),
            )
        )
    return replace(card, parts=parts, flags=[])


@dataclass
class Fold:
    """Failures of one cause: the one with the smallest input, and the rest."""

    first: TestResult
    others: list[TestResult]


def folds(part: PartResult) -> list[Fold]:
    groups: dict[tuple[object, ...], list[TestResult]] = {}
    for result in part.tests:
        if failure := result.outcome.failure:
            # Wrong values from one line are one cause, and so are causes that differ only in what they quote.
            gist = failure.cause if result.test.rule else re.sub(r"'[^']*'|\d+", "", failure.cause)
            gist = (
                ""
                if failure.source.startswith("return ") and result.outcome.word == "failed"
                else gist
            )
            groups.setdefault((result.outcome.word, failure.line, gist), []).append(result)
    ordered = [sorted(group, key=lambda result: result.size) for group in groups.values()]
    return [Fold(group[0], group[1:]) for group in sorted(ordered, key=lambda group: group[0].size)]


def facts(result: TestResult) -> list[tuple[str, str]]:
    """A failure's labelled lines, made inert."""
    failure = result.outcome.failure or Failure("")
    rows = [("call", failure.call if failure.call != result.test.name else "")]
    rows += [("expected", failure.expected), ("actual", failure.actual)]
    if failure.differs_at is not None:
        rows.append(("", " " * len(inert(failure.actual[: failure.differs_at])) + "^"))
    rows += [(failure.place or f"line {failure.line}", failure.source), ("printed", failure.output)]
    return [(label, inert(text)) for label, text in rows if text]


def message(result: TestResult, hint: str = "") -> str:
    failure = result.outcome.failure
    if failure is None:
        return "" if result.outcome.word == "passed" else hint
    lines = [inert(failure.cause)]
    lines += [
        f"{label + ':' * bool(label):<9} " + text.replace("\n", "\n" + " " * 10)
        for label, text in facts(result)
    ]
    return "\n".join([*lines, *([inert(failure.picture)] if failure.picture else [])])


def hint_for(part: PartResult) -> str:
    """None while the code can't even be run: a hint about the algorithm would only distract."""
    if part.passed or all(
        result.outcome.word in ("passed", "syntax", "missing") for result in part.tests
    ):
        return ""
    return part.mistake.hint if part.mistake else part.hint


def who_needs_a_person(report: Report) -> list[tuple[Scorecard, str]]:
    return [(card, reason) for card in report.scorecards for reason in _reasons_to_look(card)]


def unmarked(report: Report) -> Counter[str]:
    """For each part, how many graded students still have no score in it."""
    graded = [card for card in report.scorecards if card.status == "graded"]
    return Counter(part.name for card in graded for part in card.parts if part.score is None)


def _reasons_to_look(card: Scorecard) -> list[str]:
    reasons = [*card.notes[-1:]] if card.status == "needs_review" else []
    reasons += ["Not graded yet. Run grade again."] * (card.status == "pending")
    return [*reasons, *card.flags]


def distribution(report: Report, bins: int = 10) -> list[tuple[str, int]]:
    """How many students are in each band of the lab's maximum. Full marks are a band of their own."""
    counts = [0] * (bins + 1)
    for card in report.scorecards:
        if card.score is not None:
            counts[
                min(bins, int(card.score * bins / card.max_score)) if card.max_score else bins
            ] += 1
    step = 100 // bins
    return list(
        zip(
            [*(f"{n * step}-{(n + 1) * step - 1}%" for n in range(bins)), "100%"],
            counts,
            strict=True,
        )
    )
