"""Finds the tests that a rubric's checks name, by importing their files with the reference."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from msgspec.structs import replace

from grader.errors import suggestion
from grader.judge.answer_key import KeyEntry
from grader.judge.beside.layout import layout_for, why_withheld
from grader.judge.feedback.errors import explain
from grader.judge.kinds.interface import BrokenCheck, reference_fails
from grader.judge.kinds.placing import CANNOT_CROSS, NEEDS_THE_BOUNDARY
from grader.judge.submission import LoadedSubmission
from grader.model import Check, from_json
from grader.sandbox.host.record import frames_of

from .collecting import file_of
from .failures import describe_across
from .listing import Listed, Listing, listing_of
from .places import admit
from .runner import collect, on_file
from .session import Suite


def entries_for(
    checks: Sequence[Check], reference: LoadedSubmission, *, hidden: bool
) -> list[KeyEntry]:
    """Each with the place that its file allows. Raises BrokenCheck."""
    listings: dict[str, Listing] = {}
    only_beside = set()
    for check in checks:
        file = file_of(check.text)
        if file not in listings:
            listings[file] = on_file(reference, file, _list_across, file)
            if listings[file].problem:
                listings[file] = _list_beside(reference, check, listings[file])
                only_beside.add(file)
    everything = [listed for listing in listings.values() for listed in listing.tests]
    some_have_weights = any(listed.has_weight for listed in everything)
    entries = []
    selected = set()
    for check in checks:
        file = file_of(check.text)
        # Under gradescope-utils, a test with no weight among others with one is worth nothing.
        needs_a_weight = reference.bench.tool(Suite).facts(file).uses_gradescope_utils
        for listed in _selected_by(check, listings[file].tests):
            selected.add(listed.key)
            test = replace(listed.test, check=check.id, hidden=check.hidden or listed.test.hidden)
            if needs_a_weight and some_have_weights and not listed.has_weight:
                test = replace(test, weight=Fraction(0))
            entry = KeyEntry(test, node=listed.key, place="both")
            if listed.needs_the_boundary:
                entry.place, entry.why = "across", NEEDS_THE_BOUNDARY
            if not listed.expects_failure:
                entries.append(entry)
    reference.key.unlisted += [each.test.id for each in everything if each.key not in selected]
    _restrict_places(entries, reference, only_beside, is_hidden_round=hidden)
    return entries


def _restrict_places(
    entries: list[KeyEntry],
    reference: LoadedSubmission,
    only_beside: set[str],
    *,
    is_hidden_round: bool,
) -> None:
    bundle = reference.bench.bundle
    checks = [check for check in bundle.checks if check.kind == "pytest"]
    hidden = {file_of(check.text) for check in checks if check.hidden}
    hidden |= {file_of(entry.key) for entry in entries if entry.test.hidden}
    if is_hidden_round:
        public = {file_of(check.text) for check in checks if not check.hidden}
    else:
        public = {file_of(entry.key) for entry in entries if not entry.test.hidden}
    reasons = {
        file: why_withheld(layout_for(bundle, [file], hidden=False), bundle, hidden)
        for file in public
    }
    for entry in entries:
        file = file_of(entry.key)
        why = reasons.get(file)
        if why and file in only_beside:
            raise BrokenCheck(
                reference.bench.checks[entry.test.check],
                f"{file} can be imported only beside the student's code, which could read it. "
                f"But {why}. Separate them.",
            )
        if why:
            entry.place, entry.why = "across", why
        elif file in only_beside:
            entry.place, entry.why = "beside", CANNOT_CROSS


def _selected_by(check: Check, listing: Sequence[Listed]) -> list[Listed]:
    inside = (f"{check.text}::", f"{check.text}[")
    chosen = [
        listed
        for listed in listing
        if listed.test.id == check.text or listed.test.id.startswith(inside)
    ]
    if not chosen:
        known = dict.fromkeys(listed.test.id.partition("[")[0] for listed in listing)
        raise BrokenCheck(check, f"there is no test {check.text}. {suggestion(check.text, known)}")
    return chosen


def _list_across(reference: LoadedSubmission, file: str) -> Listing:
    with reference.bench.tool(Suite).active():
        collected = collect(reference, [file])
        if problem := collected.problems.get(file):
            cause = describe_across(problem, reference.bench.lab_folder)
            return Listing(problem=f"{file} can't be imported. {cause}")
        return listing_of(collected.cases)


def _list_beside(reference: LoadedSubmission, check: Check, across: Listing) -> Listing:
    """Raises BrokenCheck if the file can't be imported there either."""
    file = file_of(check.text)
    admitted = admit(reference, [file], hidden=check.hidden)
    admitted.begin_test()
    admitted.supervisor.prepare_folder()
    try:
        listing: Listing = from_json(admitted.sandbox.request("list", file), Listing)
    except BaseException as error:
        if frames_of(error) is None:
            raise
        outcome = explain(error, reference.source, admitted.sandbox.record)
        raise reference_fails(check, f"while {file} is imported", outcome) from None
    finally:
        admitted.supervisor.stop()
    if not listing.tests:
        raise BrokenCheck(check, listing.problem or across.problem)
    return listing


def names_mentioned(file: str, reference: LoadedSubmission) -> set[str]:
    """Of what the reference defines, whatever the file might take.

    The run across shows that exactly, but only as far as it gets.
    """
    bundle = reference.bench.bundle
    words = set()
    for name, content in layout_for(bundle, [file], hidden=False).files.items():
        with suppress(SyntaxError, ValueError):
            words |= _words_in(ast.parse(content if name.endswith(".py") else ""))
    return words & {
        name
        for own in reference.source.own
        if own.module in reference.source.graded_modules
        for name, values in own.names.module.bindings.items()
        if not any(isinstance(value, ast.alias) for value in values)
    }


def _words_in(tree: ast.Module) -> set[str]:
    nodes = list(ast.walk(tree))
    words = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    words |= {node.name for node in nodes if isinstance(node, ast.alias)}
    if "*" in words:
        names = [node for node in nodes if isinstance(node, ast.Name)]
        own = {name.id for name in names if not isinstance(name.ctx, ast.Load)}
        words |= {name.id for name in names} - own
    return words
