"""No fast path changes an outcome, and neither does the order of tests or of submissions."""

import os
import random

import pytest
from helpers import RIGHT, ROOT
from msgspec.structs import replace

from grader.analysis.mutants import mutants
from grader.course import load_course
from grader.execution.pool import Job, judge_each
from grader.judge.answer_key import solution_files
from grader.model.shortcuts import SWITCH
from grader.workflows.prepare import make_key, read_bundle
from grader.workflows.variants import examples

COURSE = load_course(ROOT)
# Without shortcuts, all of them take many minutes. So unless asked, each lab gives one of each
# kind.
IS_THOROUGH = bool(os.environ.get("GRADER_TEST_EVERYTHING"))
LIMITS = ("timeout", "memory", "flood")


def submissions(bundle, chance):
    reference = solution_files(bundle)
    kinds = {
        "solution": [reference, *(example.files for example in examples(bundle, "solutions"))],
        "mistake": [example.files for example in examples(bundle, "mistakes")],
        "mutant": [
            {**reference, mutant.file: mutant.text.encode()}
            for name in bundle.files
            for mutant in mutants(name, reference[name].decode())
        ],
    }
    return {
        f"{kind} {number}": works[number]
        for kind, works in kinds.items()
        for number in (range(len(works)) if IS_THOROUGH else [chance.randrange(len(works))])
    }


def recorded(lab, bundle):
    key = make_key(lab, bundle)
    if IS_THOROUGH:
        return key
    return replace(key, entries=[entry for entry in key.entries if not entry.test.hidden])


def comparable(run):
    """Which limit endless code meets first is a race, so only its credit is compared."""
    assert not run.error
    return {
        test: outcome.credit if outcome.word in LIMITS else outcome
        for test, outcome in run.outcomes.items()
    }


@pytest.mark.parametrize("name", COURSE.lab_names())
def test_outcomes_are_the_same_without_shortcuts_and_in_any_order(name, monkeypatch):
    lab, chance = COURSE.lab(name), random.Random(0)
    bundle = read_bundle(lab)
    works = submissions(bundle, chance)
    key = recorded(lab, bundle)
    usual = judge_each(Job(bundle, key), works, 2)

    monkeypatch.setenv(SWITCH, "all")
    slow_key = recorded(lab, bundle)
    assert [(e.test, e.answers, e.runs_alone) for e in slow_key.entries] == [
        (e.test, e.answers, e.runs_alone) for e in key.entries
    ]
    shuffled_key = replace(key, entries=chance.sample(key.entries, len(key.entries)))
    shuffled_works = dict(chance.sample(list(works.items()), len(works)))
    slow = judge_each(Job(bundle, shuffled_key), shuffled_works, 2)
    for work in works:
        assert comparable(slow[work]) == comparable(usual[work]), work
        assert slow[work].notes == usual[work].notes, work


def test_a_misspelt_shortcut_is_refused(course):
    course.env = {SWITCH: "reused-proces"}
    assert "Did you mean 'reused-process'" in course.refuses(
        "grade", "lab", course.inbox({"ada.py": RIGHT})
    )
