"""Whether an answer is the expected one, and if not, the likeliest reason."""

from __future__ import annotations

import cmath
from collections import Counter, deque
from itertools import zip_longest
from typing import Any

from grader.formats.text import plural
from grader.sandbox.protocol.handles import is_remote

from .display import show

RETURNED_NONE = (
    "Your function returned None: for this input, it reaches its end without meeting a return."
)
_NOUNS = {
    "int": "a whole number", "float": "a float", "str": "a string", "bool": "True or False", "dict": "a dictionary",
    "NoneType": "None", "Record": "a tuple",
}  # fmt: skip


def same(expected: Any, actual: Any, tolerance: float) -> bool:
    """Python's ==, but for floats at any depth, which may differ by the tolerance."""
    if "ndarray" in (type(expected).__name__, type(actual).__name__) and not is_remote(actual):
        return type(expected) is type(actual) and same(
            expected.tolist(), actual.tolist(), tolerance
        )
    kind = type(expected)
    if kind in (float, complex) or (kind is int and type(actual) is float):
        return _close(expected, actual, tolerance)
    if kind in (list, tuple, deque) and isinstance(actual, kind):
        return len(expected) == len(actual) and all(
            same(e, a, tolerance) for e, a in zip(expected, actual, strict=True)
        )
    if kind is dict and type(actual) is dict:
        return expected.keys() == actual.keys() and all(
            same(expected[key], actual[key], tolerance) for key in expected
        )
    if (
        kind in (set, frozenset)
        and type(actual) in (set, frozenset)
        and len(expected) == len(actual)
    ):
        lacking, spare = expected - actual, list(actual - expected)
        for item in lacking:
            position = next(
                (n for n, other in enumerate(spare) if same(item, other, tolerance)), None
            )
            if position is None:
                return False
            del spare[position]
        return True
    return bool(expected == actual)


def _close(expected: Any, actual: Any, tolerance: float) -> bool:
    if type(actual) not in (int, bool, float, complex):
        return bool(expected == actual)
    # A large whole number is exact, and a float that has lost its last digits is not near enough.
    relative = 0 if type(expected) is int and actual % 1 == 0 else tolerance
    try:
        if cmath.isnan(expected):
            return cmath.isnan(actual)
        exact = type(expected) is int and abs(expected) > 2**53
        return expected == actual or (
            not exact and cmath.isclose(expected, actual, rel_tol=relative, abs_tol=tolerance)
        )
    except OverflowError:
        return False


def visible_lines(output: str) -> list[str]:
    """Lines without what can't be seen: spaces at their ends, carriage returns, blank lines at the end."""
    return [line.rstrip() for line in output.rstrip().split("\n")] if output.strip() else []


def first_differing_line(expected: str, actual: str) -> tuple[int, str | None, str | None] | None:
    pairs = enumerate(zip_longest(visible_lines(expected), visible_lines(actual)), 1)
    return next(((number, want, got) for number, (want, got) in pairs if want != got), None)


def noun(value: Any) -> str:
    name = type(value).__name__
    return (
        _NOUNS.get(name)
        or f"{'an' if name[:1].lower() in 'aeiou' else 'a'} {name}{' object' * is_remote(value)}"
    )


def likely_cause(expected: Any, actual: Any, output: str = "") -> str:
    if actual is None:
        if output.strip():
            return "Your function prints, but returns nothing. Use return to hand the answer back: print only shows it."
        return RETURNED_NONE
    if type(actual).__name__ in ("function", "method", "builtin_function_or_method"):
        return "You returned a function, not its result. Call it, with brackets: ()."
    if expected is None:
        return "For this input, nothing (None) should be returned."
    numbers = (int, float)
    if type(expected) in numbers and type(actual) in numbers:
        return _about_numbers(expected, actual)
    if type(expected) is not type(actual):
        if type(actual) is str and actual == show(expected):
            return f"You returned a string, but {noun(expected)} is wanted. Leave out the quotes, or the str()."
        return f"You returned {noun(actual)}, but {noun(expected)} is wanted."
    if type(expected) is bool:
        return f"The answer should be {expected}. Follow this call by hand to see where your code decides on {actual}."
    if type(expected) is str:
        if expected.lower() == actual.lower():
            return "Only upper and lower case differ."
        if "".join(expected.split()) == "".join(actual.split()):
            return "Only spaces or line breaks differ."
    if type(expected) in (str, list, tuple, set, frozenset, dict):
        return _about_items(expected, actual)
    return "The result is not the expected one."


def _about_numbers(expected: Any, actual: Any) -> str:
    if max(abs(expected), abs(actual)) < 1e300:
        if type(actual) is int and abs(expected - actual) == 1:
            side = "high" if actual > expected else "low"
            return f"The result is one too {side}. Check where your counting starts and stops, and < against <=."
        if expected == -actual:
            return "The result has the wrong sign."
        if type(expected) is int and type(actual) is float:
            return "The result is a float, and a whole number is wanted. Remember that / gives a float, and // doesn't."
    side = "too high" if actual > expected else "too low" if actual < expected else "not a number"
    return f"The result is {side}. Follow this call by hand, line by line, to see where it goes astray."


def _about_items(expected: Any, actual: Any) -> str:
    word = "character" if type(expected) is str else "key" if type(expected) is dict else "item"
    if not actual:
        return "The result is empty. Check that your code adds to what it returns, and that its loop runs at all."
    if max(len(expected), len(actual)) > 5000:
        return f"The result has {plural(len(actual), word)}; {len(expected):,} are expected."
    label = repr if type(expected) is str else lambda item: show(item, 60)
    wanted, got = (Counter(map(label, items)) for items in (expected, actual))
    lacking, extra = list((wanted - got).elements()), list((got - wanted).elements())
    if not lacking and not extra:
        if type(expected) is dict:
            return "The keys are right, but a value differs."
        if all(len(item) < 60 for item in wanted):
            return f"The {word}s are right, but their order isn't."
    if extra and not lacking and wanted.keys() == got.keys():
        return f"The result has {_some(list(dict.fromkeys(extra)))} too often."
    sentences = [f"lacks {_some(lacking)}"] * bool(lacking) + [
        f"should not have {_some(extra)}"
    ] * bool(extra)
    return f"The result {', and '.join(sentences) or 'differs from the expected one'}."


def _some(items: list[str]) -> str:
    return ", ".join(items[:3]) + (f" and {len(items) - 3} more" if len(items) > 3 else "")
