"""What a run is given and held to, in any language."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from textwrap import indent

from msgspec.structs import replace

from grader.formats.text import decode_text
from grader.judge.answer_key import AnswerKey, KeyEntry
from grader.judge.feedback.display import excerpt
from grader.model import Check, LabBundle, Outcome, ProgramRun, from_json

from .behaviour import Behaviour
from .screen import visible
from .verdicts import Standard

_MOST_FILES_SHOWN = 3
_BYTES_SHOWN = 2000


def given_files(run: ProgramRun, bundle: LabBundle) -> dict[str, bytes]:
    files = {name: bundle.staff_files[name] for name in run.copies}
    return files | {name: text.encode() for name, text in run.texts}


def standard_for(entry: KeyEntry, check: Check, bundle: LabBundle, key: AnswerKey) -> Standard:
    run = check.run
    assert run
    expected = from_json(entry.expected, Behaviour)
    rivals = _lines_printed(entry, bundle, key) if run.match == "contains" else ()
    return Standard(expected, given_files(run, bundle), run.match, check.tolerance, rivals)


def _lines_printed(entry: KeyEntry, bundle: LabBundle, key: AnswerKey) -> set[str]:
    """By the reference. A public test comes out the same in a kit, which has no hidden ones."""
    checks = {check.id for check in bundle.checks if check.run}
    runs = [each for each in key.entries if each.test.check in checks]
    shown = [each for each in runs if entry.test.hidden or not each.test.hidden]
    events = [event for each in shown for event in from_json(each.expected, Behaviour).events]
    text = "\n".join(text for kind, text in events if kind == "out")
    return {visible(line).strip().casefold() for line in text.split("\n")}


def with_files_shown(outcome: Outcome, files: Mapping[str, bytes]) -> Outcome:
    if outcome.failure is None or outcome.failure.images:
        return outcome
    shown = [*_shown_files(files), outcome.failure.picture]
    return replace(outcome, failure=replace(outcome.failure, picture="\n".join(shown).strip()))


def _shown_files(files: Mapping[str, bytes]) -> Iterator[str]:
    for name in list(files)[:_MOST_FILES_SHOWN]:
        start = files[name][:_BYTES_SHOWN]
        text = "(not text)" if b"\0" in start else excerpt(decode_text(start))
        yield f"The test's {name}:\n{indent(text or '(blank)', '  ')}"
