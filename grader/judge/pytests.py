"""Runs a lab's pytest tests against the loaded submission, deciding which of them may share its objects."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Generator
from fractions import Fraction
from typing import Any

import pytest

from grader.model import Check, Test
from grader.sandbox.box import Sandbox
from grader.sandbox.link import Breach
from grader.sandbox.proxy import Missing

from .suite import Suite, Trial, slots

_WITHHELD = ("hidden", "after_due_date", "after_published")


def file_of(slot: str) -> str:
    return slot.partition("::")[0]


def selects(check: Check, item: pytest.Item) -> bool:
    return item.nodeid == check.text or item.nodeid.startswith((f"{check.text}::", f"{check.text}["))


def has_weight(item: pytest.Item) -> bool:
    return hasattr(getattr(item, "function", None), "__weight__")


def uses_gradescope_utils(item: pytest.Item) -> bool:
    return b"gradescope_utils" in item.path.read_bytes()


def describe_item(item: pytest.Item, check: Check) -> Test:
    """Also reads what gradescope-utils' decorators leave on a test."""
    function = getattr(item, "function", None)
    summary = (inspect.getdoc(function) or "").partition("\n")[0] if function and function.__doc__ else ""
    case = item.name[item.name.find("[") :] if "[" in item.name else ""
    visibility = str(getattr(function, "__visibility__", ""))
    return Test(
        item.nodeid,
        f"{summary.rstrip('.')} {case}".strip() if summary else item.name,
        check.id,
        hidden=check.hidden or visibility in _WITHHELD,
        weight=Fraction(getattr(function, "__weight__", 1)).limit_denominator(10**6),
        number=str(getattr(function, "__number__", "")),
        visibility=visibility,
    )


def run_slots(
    suite: Suite, sandbox: Sandbox, wanted: Collection[str], begin: Callable[[str | None, bool], None]
) -> Generator[tuple[str, Trial], None, None]:
    """`begin(slot, fresh)` starts a test's account; with None, that of importing the test files."""
    files = list(dict.fromkeys(map(file_of, wanted)))
    begin(None, True)
    collected = suite.collect(files)
    # Objects made while a test file is imported die with the first fresh module, so each test then imports it anew.
    import_each_time = sandbox.holds_objects()
    items = _by_slot(collected)
    for slot in wanted:
        if slot not in items:
            problem = collected[file_of(slot)]
            yield slot, _without_running(problem if isinstance(problem, BaseException) else None, sandbox)
    order = [slot for slot in items if slot in wanted]
    try:
        for slot, following in zip(order, [*order[1:], None], strict=False):
            shares = slot in items and suite.shares_objects(items[slot]) and not sandbox.breach
            if not shares and (suite.plugin.pinned or import_each_time):
                suite.tear_down()
            if import_each_time and not shares:
                begin(None, True)
                items = _by_slot(suite.collect(files))
            begin(slot, not (shares or import_each_time))
            if (item := items.get(slot)) is None or (name := _undefined_name(item)):
                yield slot, _without_running(Breach("missing", name) if item else None, sandbox)
                suite.tear_down()
                continue
            trial = suite.run(item, items.get(following or ""))
            yield slot, _with_gradescope_score(trial, item)
    finally:
        suite.tear_down()


def _by_slot(collected: dict[str, list[pytest.Item] | BaseException]) -> dict[str, pytest.Item]:
    return slots([item for found in collected.values() if isinstance(found, list) for item in found])


def _without_running(problem: BaseException | None, sandbox: Sandbox) -> Trial:
    sandbox.breach = problem if isinstance(problem, Breach) else None
    return Trial(problem or AssertionError("This test could not be set up from the values in your file."))


def _undefined_name(item: pytest.Item) -> str:
    """A name that the test uses and the student didn't define. `callable(name)` must not pass on a placeholder."""
    function = inspect.unwrap(getattr(item, "function", None) or print)
    values: list[Any] = list(getattr(getattr(item, "callspec", None), "params", {}).values())
    pending = [function.__code__] if inspect.isfunction(function) else []
    while pending:
        code = pending.pop()
        pending += [constant for constant in code.co_consts if inspect.iscode(constant)]
        values += [function.__globals__[name] for name in _globals_used(code, function.__globals__)]
    return next((value._grader_name for value in values if type(value) is Missing), "")


def _globals_used(code: Any, namespace: dict[str, Any]) -> list[str]:
    suspects = [name for name in code.co_names if type(namespace.get(name)) is Missing]
    if not suspects:
        return []
    import dis

    return [
        step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL" and step.argval in suspects
    ]


def _with_gradescope_score(trial: Trial, item: pytest.Item) -> Trial:
    facts = getattr(getattr(item, "function", None), "__dict__", {})
    if (score := facts.pop("__score__", None)) is not None and facts.get("__weight__"):
        trial.has_set_score = True
        trial.credit = score / facts["__weight__"] if isinstance(score, int | float) else score
    trial.masked_as = str(facts.get("__hide_errors__") or "")
    return trial
