"""Grades one submission on Gradescope's machine, in the folder layout that it provides."""

from __future__ import annotations

import dataclasses
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from grader.course import load_course
from grader.formats.dates import parse_when
from grader.reports.autograders import gradescope_results, gradescope_unscored
from grader.reports.feedback import for_students
from grader.sandbox.host.launcher import SandboxError, confinement_gaps

from .grade import grade_class


def grade_on_gradescope(root: Path) -> None:
    """If the fault is ours, no results are written, which Gradescope shows as an error and not as a score."""
    (root / "results").mkdir(exist_ok=True)
    (results := root / "results/results.json").unlink(missing_ok=True)
    # With no Landlock, a separate user and these modes are all that keep student code out.
    for name in ("source", "results", "submission_metadata.json"):
        if (root / name).exists():
            (root / name).chmod(0o700)
    if os.geteuid() and "your files" in confinement_gaps():
        raise SandboxError(
            "with neither Landlock nor root, the tests can't be kept from student code"
        )
    course = dataclasses.replace(load_course(root / "source/course"), roster=None)
    lab = course.lab(course.lab_names()[0])
    facts: dict[str, Any] = {}
    if (root / "submission_metadata.json").exists():
        facts = json.loads((root / "submission_metadata.json").read_bytes())
    # If the metadata gives a user a later due date of their own, that is an extension.
    own_dates = [
        (user.get("assignment") or {}).get("due_date") for user in facts.get("users") or ()
    ]
    if lab.due:
        lab = dataclasses.replace(
            lab, due=max([lab.due, *(parse_when(d, course.zone) for d in own_dates if d)])
        )
    with tempfile.TemporaryDirectory() as export:
        shutil.copytree(root / "submission", Path(export, "submission"), symlinks=True)
        record = {":submitters": [{":sid": "you"}], ":created_at": facts.get("created_at") or ""}
        Path(export, "submission_metadata.yml").write_text(json.dumps({"submission": record}))
        graded = grade_class(lab, Path(export), jobs=1, dry_run=True)
    (card,) = for_students(graded.report).scorecards
    if graded.errors:
        raise SandboxError(" ".join(graded.report.scorecards[0].flags))
    results.write_bytes(
        gradescope_unscored(card) if card.score is None else gradescope_results(card, card.score)
    )
