"""An exception from the student's code, with advice on what to do about it."""

from __future__ import annotations

import ast
import builtins
import re
import sys

from grader.analysis.scopes import Function, Scope
from grader.analysis.source import Source
from grader.errors import nearest
from grader.formats.text import listed, shorten
from grader.sandbox.confinement.linux import MAX_FILE_BYTES, MAX_OPEN_FILES
from grader.sandbox.host.record import origin_of, was_thrown
from grader.sandbox.host.terms import Frame

from .display import without_addresses

_LONGEST_MESSAGE = 200
_MOST_NAMES_LISTED = 8

# How alike two names must be, from 0 to 1, for one to be suggested in place of the other.
_ALIKE_ATTRIBUTE = 0.7
_ALIKE_UNKNOWN_NAME = 0.75
_ALIKE_UNSET_NAME = 0.8

# Patterns for "NAME: MESSAGE". The first that matches wins, and its groups fill the advice.
_ADVICE = {
    r"IndexError: pop from empty": "The list is already empty.",
    r"IndexError": (
        "An index is past the end. A sequence of n items has indexes 0 to n - 1, "
        "and an empty one has none."
    ),
    r"KeyError": "That key isn't there. Check with 'in' first.",
    r"ZeroDivisionError": "Check whether the divisor can be 0.",
    r"TypeError: '(type)' object|TypeError: type '\w+' is not|object of type '(type)'": (
        "The name of a type, such as list or str, stands where your own variable should."
    ),
    r"ValueError: (list.remove|.*is not in list|.*x not in)": (
        "That item isn't there. Check with 'in' first."
    ),
    r"ValueError: invalid literal": "The text isn't a number.",
    r"NoneType": (
        "Something here is None: the result of a function without a return, "
        "or of a method such as append or sort, which changes its list and returns nothing."
    ),
    r"TypeError: .*(positional argument|keyword argument)": (
        "The call and the def line disagree on the parameters."
    ),
    r"TypeError: '(\w+)' object is not callable": (
        "Round brackets call a function, and this is a {0}. "
        "Did you mean square brackets, or reuse a function's name for a variable?"
    ),
    r"TypeError: '(function|method|builtin_function_or_method)' object": (
        "A function needs round brackets to be called."
    ),
    r"TypeError: '(int|float)' object is not iterable": (
        "A single number is used where a sequence is needed, as in a for loop without range(), "
        "or a list += without brackets around the item."
    ),
    r"TypeError: '(str|tuple)' object does(n't| not) support item": (
        "A {0} can't be changed. Build a new one."
    ),
    (
        r"AttributeError: '(str|tuple)' object has no attribute "
        r"'(append|extend|remove|pop|sort|insert|reverse|copy)'"
    ): "{1} is for lists, and this is a {0}. list(...) makes a list from it.",
    r"TypeError: .*indices must be": (
        "An index must be a whole number. "
        "Check that it is a position and not an item, and use // to divide."
    ),
    r"TypeError: .*cannot be interpreted as an integer": (
        "A whole number is needed here. Did you mean len(...), or //?"
    ),
    r"TypeError: .*(unsupported operand|can only concatenate|not supported between)": (
        "The two sides are of types that don't go together."
    ),
    r"TypeError: .*unhashable": "A list can't be in a set or be a key. Use a tuple.",
    r"PermissionError: .*: '(/|\.\.|\w:)": (
        "Here, code may use only the files in its own folder. Use a bare file name."
    ),
    r"PermissionError": (
        "The grader's sandbox doesn't allow this, though your own computer may. Do it another way."
    ),
    r"OSError: .*File too large": f"Here, a file may hold at most {MAX_FILE_BYTES // 2**20} MB.",
    r"OSError: .*Too many open files": (
        f"Here, at most {MAX_OPEN_FILES:,} files may be open at once. Close each one."
    ),
    r"RuntimeError: can't start new thread": (
        "That is more threads than the grader's sandbox has room for."
    ),
    r"FileNotFoundError": "Use the file's bare name, with no folder from your own computer.",
    r"ModuleNotFoundError": "That module isn't installed here. If it is your own, hand it in too.",
}
FORBIDDEN = {
    "network": "use the network",
    "programs": "start other programs or processes, as subprocess and multiprocessing do",
    "links": "make links to files",
    "signals": "send signals to other processes",
}
_OTHER_LANGUAGES = {
    "true": "True",
    "false": "False",
    "null": "None",
    "xrange": "range",
    "raw_input": "input",
}
_MODULES_NAMED_LIKE_VARIABLES = ("this", "array", "code", "numbers")


def describe(error: BaseException, source: Source, frames: tuple[Frame, ...]) -> str:
    """What happened and what to try, in a sentence or two."""
    if isinstance(error, SystemExit):
        return (
            "Your code calls exit(), which stops the whole program. Use return to leave a function."
        )
    if isinstance(error, RecursionError):
        return (
            "The recursion never stops. "
            "Check that there is a base case, and that every call moves towards it."
        )
    name = type(error).__name__
    # The text came with the error. `str(error)` could call into the sandbox.
    message = without_addresses(vars(error).get("_grader_text") or "")
    message = shorten(message, _LONGEST_MESSAGE)
    headline = f"{name}: {message}".rstrip(": .")
    if action := _forbidden_action(error):
        return f"{headline}. Here, code may not {action}, though on your own computer it may."
    if was_thrown(error):
        return f"Your code raised {headline}."
    if isinstance(error, NameError) and (quoted := re.search(r"'(\w+)'", message)):
        if type(error) is NameError:
            return f"{name}: {_about_unknown_name(quoted[1], source, frames)}"
        return f"{name}: {_about_unset_name(quoted[1], source, frames)}"
    for pattern, advice in _ADVICE.items():
        if found := re.search(pattern, headline):
            return f"{headline}. {advice.format(*found.groups())}"
    if near := _attribute_meant(message):
        return f"{headline}. Did you mean {near}?"
    return f"{headline}."


def is_refusal(error: BaseException) -> bool:
    """Whether it is confinement that caused the error."""
    return isinstance(error, PermissionError) or _forbidden_action(error) is not None


def _forbidden_action(error: BaseException) -> str | None:
    """What confinement refused, if that is what caused the error."""
    origin = origin_of(error)
    if origin is None or isinstance(error, FileNotFoundError | FileExistsError):
        return None
    return FORBIDDEN.get(origin.forbidden)


def _attribute_meant(message: str) -> str | None:
    found = re.search(r"'(\w+)' object has no attribute '(\w+)'", message)
    if not found:
        return None
    type_name, attribute = found.groups()
    public = [name for name in dir(getattr(builtins, type_name, None)) if not name.startswith("_")]
    return nearest(attribute, public, _ALIKE_ATTRIBUTE)


def _about_unknown_name(name: str, source: Source, frames: tuple[Frame, ...]) -> str:
    known = dir(builtins)
    if found := source.deepest(frames):
        source_file, _ = found
        for statement in sorted(source_file.left_out, key=lambda node: node.lineno):
            if name in source_file.names.bound_by(statement):
                return (
                    f"{name} would come from {source_file.place(statement.lineno)}, "
                    "which had to be left out. See the note on it."
                )
        known += [bound for bound in source_file.names.module.bindings if bound != name]
    local = _local_names(source, frames, other_than=name)
    candidates = [*sorted(known), *local]
    if name in sys.stdlib_module_names and name not in _MODULES_NAMED_LIKE_VARIABLES:
        advice = f"If you mean the module, add 'import {name}' at the top."
    elif near := _OTHER_LANGUAGES.get(name) or nearest(name, candidates, _ALIKE_UNKNOWN_NAME):
        advice = f"Did you mean {near}?"
    elif local:
        advice = f"This function's own names are {listed(local[:_MOST_NAMES_LISTED])}."
    else:
        advice = "Check its spelling."
    return f"{name} is not defined. {advice}"


def _about_unset_name(name: str, source: Source, frames: tuple[Frame, ...]) -> str:
    found = source.deepest(frames)
    if found and name in found[0].names.module.bindings:
        advice = f"To change the {name} outside the function, write 'global {name}' in it."
    elif near := nearest(name, _local_names(source, frames, other_than=name), _ALIKE_UNSET_NAME):
        advice = f"Did you mean {near}?"
    else:
        advice = "If a loop or an if sets it, that may not run for this input."
    return f"{name} is used before any line has given it a value. {advice}"


def _local_names(source: Source, frames: tuple[Frame, ...], *, other_than: str) -> list[str]:
    """Those of the function that the innermost frame is in, in the order written."""
    scope = _running_function(source, frames)
    if scope is None:
        return []
    first_bound = {name: min(map(_position, values)) for name, values in scope.bindings.items()}
    return sorted(first_bound.keys() - {other_than}, key=lambda name: (first_bound[name], name))


def _running_function(source: Source, frames: tuple[Frame, ...]) -> Scope | None:
    found = source.deepest(frames)
    if not found:
        return None
    source_file, frame = found
    for node, scope in source_file.names.scope_of.items():
        if getattr(node, "lineno", 0) == frame.line and isinstance(scope.node, Function):
            return scope
    return None


def _position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
