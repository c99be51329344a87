"""Gradescope's results.json, and JUnit XML."""

from __future__ import annotations

import json
from collections.abc import Iterator
from fractions import Fraction
from typing import Any
from xml.etree import ElementTree

from grader.formats.text import inert, points, rounded
from grader.model import PartResult, Report, Scorecard

from .feedback import STATUS_WORDS, hint_for, message


def gradescope_results(card: Scorecard, score: Fraction) -> bytes:
    """Takes a student's version of the scorecard: Gradescope may show any of this to them one day."""
    lines = [
        *card.notes,
        *(f"{points(a.points)}: {a.reason}" for a in card.adjustments),
        *card.comments,
    ]
    results = {
        "score": rounded(score),
        "output": inert("\n".join(lines)),
        # The default at the top level renders HTML.
        **dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text"),
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "tests": [test for part in card.parts for test in _gradescope_tests(part)],
    }
    return json.dumps(results, indent=1).encode() + b"\n"


def gradescope_unscored(card: Scorecard) -> bytes:
    """Work that couldn't be read gets no score, and its author is told in time to hand it in again."""
    text = inert(
        "\n".join([*card.notes, "Nothing was graded. Put that right, and hand it in again."])
    )
    test = {"name": "Your files", "status": "failed", "output": text}
    return (
        json.dumps({"output": text, "output_format": "text", "tests": [test]}, indent=1).encode()
        + b"\n"
    )


def _gradescope_tests(part: PartResult) -> Iterator[dict[str, Any]]:
    weight, hint = (
        sum(result.test.weight for result in part.tests if not result.test.rule),
        hint_for(part),
    )
    worth = [
        part.max_score * r.test.weight / weight if weight and not r.test.rule else Fraction(0)
        for r in part.tests
    ]
    adds_up = weight and part.score == sum(
        w * result.outcome.credit for w, result in zip(worth, part.tests, strict=True)
    )
    if not adds_up:  # A mark, a rule or all-or-nothing decided it, so the part carries the points.
        scored = (
            {"score": rounded(part.score), "max_score": rounded(part.max_score)}
            if part.score is not None
            else {}
        )
        withheld = (
            {"visibility": "after_published"}
            if any(result.test.hidden for result in part.tests)
            else {}
        )
        text = "\n".join(part.notes) if scored else "This part is marked by hand."
        yield {"name": inert(part.name), "output": inert(text), **scored, **withheld}
    for share, result in zip(worth, part.tests, strict=True):
        test, passed = result.test, result.outcome.word == "passed"
        entry: dict[str, Any] = {
            "name": inert(f"{part.name}: {test.name}"),
            "status": "passed" if passed else "failed",
            "output": message(result) + (f"\nHint: {inert(hint)}" if hint and not passed else ""),
            "visibility": test.visibility or ("after_published" if test.hidden else "visible"),
        }
        if adds_up and not test.rule:
            entry |= {"score": rounded(share * result.outcome.credit), "max_score": rounded(share)}
        yield entry | ({"number": test.number} if test.number else {})


def junit_xml(report: Report) -> bytes:
    root = ElementTree.Element("testsuites", name=inert(report.lab))
    for card in report.scorecards:
        suite = ElementTree.SubElement(root, "testsuite", name=(who := inert(card.student.id)))
        properties = ElementTree.SubElement(suite, "properties")
        facts = {"status": card.status, "max_score": points(card.max_score)}
        for name, value in (
            facts | ({} if card.score is None else {"score": points(card.score)})
        ).items():
            ElementTree.SubElement(properties, "property", name=name, value=value)
        if card.score is None:
            case = ElementTree.SubElement(suite, "testcase", classname=who, name="submission")
            tag = "skipped" if card.status in ("missing", "excused", "pending") else "error"
            ElementTree.SubElement(case, tag, message=STATUS_WORDS[card.status]).text = inert(
                "\n".join(card.notes)
            )
        for part in card.parts if card.score is not None else ():
            for result in part.tests:
                case = ElementTree.SubElement(
                    suite,
                    "testcase",
                    classname=f"{who}.{inert(part.name)}",
                    name=inert(result.test.name),
                )
                if (word := result.outcome.word) != "passed":
                    text = inert(message(result, hint_for(part)))
                    ElementTree.SubElement(
                        case, "failure", type=word, message=text.partition("\n")[0]
                    ).text = text
    for element in [*root, root]:
        for attribute, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"
