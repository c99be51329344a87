"""From a lab on disk to what a judge needs: its exam, with the inputs drawn for it, and the answer key."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from grader.course import Lab, load_bundle
from grader.errors import LabError
from grader.judge.answer_key import DRAWN_FILE, AnswerKey, bundle_digest
from grader.model import Check, LabBundle, digest

if TYPE_CHECKING:
    from grader.judge.bench import Bench


def _draw_name(check: Check, bundle: LabBundle) -> str:
    return f"{check.text} #{digest([check.examples, bundle.setup])[:8]}"


def read_bundle(lab: Lab, *, draw: bool = True) -> LabBundle:
    """Inputs that were drawn before are used again: a seed alone would not give the same ones."""
    bundle = load_bundle(lab)
    if lab.kit:  # Its key holds the inputs.
        return bundle
    try:
        kept = msgspec.json.decode(
            bundle.reference.get(DRAWN_FILE, b"{}"), type=dict[str, tuple[str, ...]]
        )
    except msgspec.DecodeError as error:
        raise LabError(
            f"{lab.reference_folder / DRAWN_FILE} is damaged ({error}). Restore it, or delete it."
        ) from None
    drawn = {}
    for check in bundle.checks:
        if check.kind == "generate":
            drawn[check.id] = kept.get(_draw_name(check, bundle)) or (
                _draw(lab, check) if draw else ()
            )
    return replace(bundle, drawn=drawn)


def _draw(lab: Lab, check: Check) -> tuple[str, ...]:
    from grader.judge.kinds.calls.generate import draw_calls

    try:
        return tuple(draw_calls(check.text, lab.setup, check.examples))
    except ValueError as error:
        raise LabError(
            f"{lab.places[check.id]}: no inputs can be drawn: {str(error).rstrip('.')}."
        ) from None


def keep_draws(lab: Lab, bundle: LabBundle) -> None:
    drawn = {
        _draw_name(check, bundle): list(bundle.drawn[check.id])
        for check in bundle.checks
        if check.kind == "generate"
    }
    if drawn and drawn != json.loads(bundle.reference.get(DRAWN_FILE, b"{}")):
        unfinished = lab.reference_folder / f".{DRAWN_FILE}.{os.getpid()}"
        unfinished.write_text(json.dumps(drawn, indent=0) + "\n")
        unfinished.replace(lab.reference_folder / DRAWN_FILE)


def current_digest(lab: Lab) -> str | None:
    """The key that a run would have now. None if the lab couldn't be run."""
    with suppress(LabError):
        return bundle_digest(read_bundle(lab, draw=False))
    return None


def expected_files(bundle: LabBundle, key: AnswerKey) -> dict[str, frozenset[str]]:
    """Each file that the lab asks for, with the names that its tests take from it."""
    sought = {}
    for name in bundle.files:
        text = bundle.reference.get(name, b"").decode(errors="replace")
        defined = {a or b for a, b in re.findall(r"(?m)^(?:def|class) +(\w+)|^(\w+) *=", text)}
        sought[name] = frozenset(
            n for n in key.names if n in defined or (len(bundle.files) == 1 and not text)
        )
    return sought


def secrets_of(lab: Lab) -> tuple[str, ...]:
    return tuple(
        str(folder.resolve()) for folder in (lab.course.root, lab.folder, lab.reference_folder)
    )


def record_key(bench: Bench, lab: Lab) -> AnswerKey:
    """Raises LabError."""
    from grader.judge.prepare import prepare

    key = prepare(bench, lab.places)
    tested = {test.check for test in key.tests}
    for part in lab.parts:
        if part.checks and tested.isdisjoint(check.id for check in part.checks):
            place = lab.places[part.checks[0].id]
            raise LabError(
                f"{place}: every test of '{part.name}' is skipped. Give it one that runs."
            )
    return key


def make_key(lab: Lab, bundle: LabBundle, secrets: Iterable[str] = ()) -> AnswerKey:
    from grader.judge.bench import Bench

    with closing(Bench(bundle, {}, [*secrets, *secrets_of(lab)])) as bench:
        return record_key(bench, lab)
