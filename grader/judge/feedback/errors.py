"""Errors and breached limits, as failures that a first-year student can act on."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from fractions import Fraction
from zlib import crc32

from msgspec.structs import replace

from grader.analysis.salvage import SyntaxProblem
from grader.analysis.scopes import Definition, Function
from grader.analysis.source import Source, SourceFile
from grader.errors import nearest
from grader.formats.text import listed, plural, shorten
from grader.model import Failure, Outcome
from grader.sandbox.confinement.linux import MAX_FILE_BYTES, MAX_OPEN_FILES
from grader.sandbox.host.record import Call, TestRecord, frames_of, origin_of, was_thrown
from grader.sandbox.host.terms import Frame, Halted

from .display import excerpt, without_addresses
from .values import RETURNED_NONE

_ASKS = "Your code calls input(), and this test has nothing more to type. A function gets its data from its parameters."
_HALTS_EXPLAINED = {
    "cpu": ("timeout", "Your code ran out of time ({seconds}). Look for a loop that never ends, or repeated work."),
    "wall": ("timeout", "Your code ran out of time ({seconds}) while sleeping or waiting. Remove the wait."),
    "memory": ("memory", "Your code ran out of memory ({detail} MB). Look for a list or string that never stops growing."),
    "output": ("flood", "Your code printed more than {detail} KB. Look for a print in a loop that never ends."),
    "disk": ("flood", "Your code wrote more than {detail} MB of files. Look for a write in a loop that never ends."),
    "input": ("input", _ASKS),
    "crash": ("crashed", "Python itself stopped while running your code. os._exit() or very deep recursion does that."),
    "value": ("failed", "A value from your code {detail}, so it can't be checked."),
    "garbled": ("crashed", "Your code sent the grader something that it can't read. Return ordinary values."),
}  # fmt: skip
_ADVICE = (
    (r"IndexError: pop from empty", "The list is already empty."),
    (r"IndexError", "An index is past the end. A sequence of n items has indexes 0 to n - 1, and an empty one has none."),
    (r"KeyError", "That key isn't there. Check with 'in' first."),
    (r"ZeroDivisionError", "Check whether the divisor can be 0."),
    (r"TypeError: '(type)' object|TypeError: type '\w+' is not|object of type '(type)'",
     "The name of a type, such as list or str, stands where your own variable should."),
    (r"ValueError: (list.remove|.*is not in list|.*x not in)", "That item isn't there. Check with 'in' first."),
    (r"ValueError: invalid literal", "The text isn't a number."),
    (r"NoneType", "Something here is None: the result of a function without a return, or of a method such as append "
     "or sort, which changes its list and returns nothing."),
    (r"TypeError: .*(positional argument|keyword argument)", "The call and the def line disagree on the parameters."),
    (r"TypeError: '(\w+)' object is not callable", "Round brackets call a function, and this is a {0}. Did you mean "
     "square brackets, or reuse a function's name for a variable?"),
    (r"TypeError: '(function|method|builtin_function_or_method)' object", "A function needs round brackets to be called."),
    (r"TypeError: '(int|float)' object is not iterable", "A single number is used where a sequence is needed, as in a "
     "for loop without range(), or a list += without brackets around the item."),
    (r"TypeError: '(str|tuple)' object does(n't| not) support item", "A {0} can't be changed. Build a new one."),
    (r"AttributeError: '(str|tuple)' object has no attribute '(append|extend|remove|pop|sort|insert|reverse|copy)'",
     "{1} is for lists, and this is a {0}. list(...) makes a list from it."),
    (r"TypeError: .*indices must be", "An index must be a whole number. Check that it is a position and not an item, "
     "and use // to divide."),
    (r"TypeError: .*cannot be interpreted as an integer", "A whole number is needed here. Did you mean len(...), or //?"),
    (r"TypeError: .*(unsupported operand|can only concatenate|not supported between)",
     "The two sides are of types that don't go together."),
    (r"TypeError: unhashable", "A list can't be in a set or be a key. Use a tuple."),
    (r"PermissionError: .*: '(/|\.\.|\w:)", "Here, code may use only the files in its own folder. Use a bare file name."),
    (r"PermissionError", "The grader's sandbox doesn't allow this, though your own computer may. Do it another way."),
    (r"OSError: .*File too large", f"Here, a file may hold at most {MAX_FILE_BYTES // 2**20} MB."),
    (r"OSError: .*Too many open files", f"Here, at most {MAX_OPEN_FILES:,} files may be open at once. Close each one."),
    (r"RuntimeError: can't start new thread", "That is more threads than the grader's sandbox has room for."),
    (r"FileNotFoundError", "Use the file's bare name, with no folder from your own computer."),
    (r"ModuleNotFoundError", "That module isn't installed here. If it is your own, hand it in too."),
)  # fmt: skip
_FORBIDDEN = {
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


def failed(word: str, failure: Failure, *, sameness: str | None = None) -> Outcome:
    """`sameness` is what two submissions share if they fail this test in the same way."""
    text = f"{word} {failure.actual if sameness is None else sameness}"
    return Outcome(
        word, Fraction(0), failure, signature=f"{crc32(text.encode(errors='replace')):08x}"
    )


def syntax_failure(syntax_problem: SyntaxProblem, source: Source) -> Outcome:
    source_file = source.own_file(syntax_problem.file)
    place = source_file.place(syntax_problem.line) if source_file else f"line {syntax_problem.line}"
    cause = f"Python can't read {place}{f', in {syntax_problem.name}' if syntax_problem.name else ''}. {syntax_problem.cause}"
    return failed(
        "syntax",
        Failure(
            cause,
            file=syntax_problem.file,
            line=syntax_problem.line,
            source=source_file.line(syntax_problem.line) if source_file else "",
        ),
    )


def missing_name(name: str, source: Source) -> Outcome:
    short = name.rpartition(".")[2]
    for syntax_problem in source.syntax_problems:
        if syntax_problem.name == short or (
            not syntax_problem.name and _mentions(source, syntax_problem, short)
        ):
            return syntax_failure(syntax_problem, source)
    definitions = [
        (u, node) for u in source.own for node in u.names.scope_of if isinstance(node, Definition)
    ]
    for source_file, node in definitions:
        if node.name == short:
            if node in source_file.left_out:
                return _at(
                    source_file, node.lineno, f"Defining {name} failed. The note above says why."
                )
            return _at(
                source_file,
                node.lineno,
                f"{name} is defined inside something else. Move its def to the left margin.",
            )
    for source_file in source.own:
        for statement in source_file.tree.body:
            if statement in source_file.left_out and short in source_file.names.bound_by(statement):
                return _at(
                    source_file,
                    statement.lineno,
                    f"Setting {name} failed. The note above says why.",
                )
    others = {
        node.name: (source_file, node.lineno)
        for source_file, node in definitions
        if node.name not in source.graded_names
    }
    if near := nearest(short, others):
        return _at(
            *others[near],
            f"Your file has no {name}, but it has {near}. Rename it: the name must match exactly.",
        )
    return failed(
        "missing", Failure(f"Your file doesn't define {name}. Add it, spelled exactly so.")
    )


def _mentions(source: Source, syntax_problem: SyntaxProblem, name: str) -> bool:
    source_file = source.own_file(syntax_problem.file)
    return bool(source_file and re.search(rf"\b{re.escape(name)}\b", source_file.text))


def _at(source_file: SourceFile, line: int, cause: str) -> Outcome:
    return failed(
        "missing",
        Failure(cause, file=source_file.file, line=line, source=source_file.line(line)),
        sameness="",
    )


def explain(error: BaseException, source: Source, record: TestRecord) -> Outcome:
    """The outcome for a breach, or for an exception that came out of the student's code."""
    frames = frames_of(error) or ()
    sameness: str
    if isinstance(error, Halted):
        if error.kind == "missing":
            return missing_name(error.detail, source)
        if error.kind == "syntax":
            for syntax_problem in source.syntax_problems:
                if f"{syntax_problem.file}:{syntax_problem.line}" == error.detail:
                    return syntax_failure(syntax_problem, source)
        word, template = _HALTS_EXPLAINED.get(error.kind, _HALTS_EXPLAINED["garbled"])
        seconds = plural(round(error.detail, 1), "second") if error.kind in ("cpu", "wall") else ""
        cause, sameness = template.format(detail=error.detail, seconds=seconds), error.kind
    elif isinstance(error, EOFError) and record.starved_at:
        word, cause, sameness = "input", _ASKS, ""
    else:
        word, cause, sameness = "error", describe(error, source, frames), type(error).__name__
    if word == "input" and any(kind == "typed" for kind, _ in record.console.events):
        cause = "Your code asks for more input than this test types. Check how many times it calls input()."
    failure = Failure(
        cause, output=excerpt(record.console.transcript(), 4 if word == "flood" else 8)
    )
    if word in ("timeout", "memory", "flood"):
        return failed(word, _locate_runaway(failure, source, frames), sameness=sameness)
    return failed(word, locate(failure, source, frames), sameness=sameness)


def describe(error: BaseException, source: Source, frames: tuple[Frame, ...]) -> str:
    name = type(error).__name__
    text = shorten(without_addresses(vars(error).get("_grader_text") or ""), 200)
    headline = f"{name}: {text}".rstrip(": .")
    if isinstance(error, SystemExit):
        return (
            "Your code calls exit(), which stops the whole program. Use return to leave a function."
        )
    if isinstance(error, RecursionError):
        return "The recursion never stops. Check that there is a base case, and that every call moves towards it."
    origin = origin_of(error)
    if (
        origin
        and origin.forbidden in _FORBIDDEN
        and not isinstance(error, FileNotFoundError | FileExistsError)
    ):
        return f"{headline}. Here, code may not {_FORBIDDEN[origin.forbidden]}, though on your own computer it may."
    if was_thrown(error):
        return f"Your code raised {headline}."
    if isinstance(error, NameError) and (found := re.search(r"'(\w+)'", text)):
        about = _about_unknown_name if type(error) is NameError else _about_unset_name
        return f"{name}: {about(found[1], source, frames)}"
    for pattern, advice in _ADVICE:
        if found := re.search(pattern, headline):
            return f"{headline}. {advice.format(*found.groups())}"
    found = re.search(r"'(\w+)' object has no attribute '(\w+)'", text)
    if found and (
        near := nearest(
            found[2], [n for n in dir(getattr(builtins, found[1], None)) if n[0] != "_"], 0.7
        )
    ):
        return f"{headline}. Did you mean {near}?"
    return f"{headline}."


def _about_unknown_name(name: str, source: Source, frames: tuple[Frame, ...]) -> str:
    local, known = _local_names(name, source, frames), list(dir(builtins))
    if found := source.deepest(frames):
        source_file = found[0]
        for statement in sorted(source_file.left_out, key=lambda left: left.lineno):
            if name in source_file.names.bound_by(statement):
                return f"{name} would come from {source_file.place(statement.lineno)}, which had to be left out. See the note on it."
        known += [bound for bound in source_file.names.module.bindings if bound != name]
    if name in sys.stdlib_module_names and name not in ("this", "array", "code", "numbers"):
        return f"{name} is not defined. If you mean the module, add 'import {name}' at the top."
    if near := _OTHER_LANGUAGES.get(name) or nearest(name, [*sorted(known), *local], 0.75):
        return f"{name} is not defined. Did you mean {near}?"
    advice = (
        f"This function's own names are {listed(local[:8])}." if local else "Check its spelling."
    )
    return f"{name} is not defined. {advice}"


def _about_unset_name(name: str, source: Source, frames: tuple[Frame, ...]) -> str:
    found, advice = (
        source.deepest(frames),
        "If a loop or an if sets it, that may not run for this input.",
    )
    if found and name in found[0].names.module.bindings:
        advice = f"To change the {name} outside the function, write 'global {name}' in it."
    elif near := nearest(name, _local_names(name, source, frames), 0.8):
        advice = f"Did you mean {near}?"
    return f"{name} is used before any line has given it a value. {advice}"


def _local_names(other_than: str, source: Source, frames: tuple[Frame, ...]) -> list[str]:
    """Those of the function that the innermost frame is in, in the order written."""
    found = source.deepest(frames)
    for node, scope in found[0].names.scope_of.items() if found else ():
        if (
            found
            and getattr(node, "lineno", 0) == found[1].line
            and isinstance(scope.node, Function)
        ):
            places = {
                n: [(getattr(v, "lineno", 0), getattr(v, "col_offset", 0)) for v in vs]
                for n, vs in scope.bindings.items()
            }
            return sorted(places.keys() - {other_than}, key=lambda name: (min(places[name]), name))
    return []


def locate(failure: Failure, source: Source, frames: tuple[Frame, ...]) -> Failure:
    if found := source.deepest(frames):
        source_file, frame = found
        return replace(
            failure, file=source_file.file, line=frame.line, source=source_file.line(frame.line)
        )
    return failure


def at_return(failure: Failure, source: Source, call: Call) -> Failure:
    """Point at the `return` that gave a wrong result, and say why if that line shows it."""
    located = locate(failure, source, call.returned_at)
    if not re.search(r"\breturn\b", located.source.partition("#")[0]):
        return at_definition(failure, source, call.name)
    if failure.cause == RETURNED_NONE:
        why = "this return has no value after it. Write the answer after the word return."
        if found := re.search(
            r"return .*\.(append|extend|insert|remove|reverse|sort)\(.*\)$", located.source
        ):
            why = f"{found[1]} changes its list and returns nothing. Call it on a line of its own, then return the list."
        elif re.search(r"return\s+[^\s#]", located.source):
            why = "what it returns here has no value. Check that it has a return on every path."
        return replace(located, cause=f"Your function returned None: {why}")
    return located


def at_definition(failure: Failure, source: Source, name: str) -> Failure:
    """Point at the function, for a failure that no one line can be blamed for."""
    for source_file in source.own:
        for node in reversed(source_file.tree.body):
            if isinstance(node, Definition) and node.name == name:
                return replace(
                    failure,
                    file=source_file.file,
                    line=node.lineno,
                    source=source_file.line(node.lineno),
                )
    return failure


def _locate_runaway(failure: Failure, source: Source, frames: tuple[Frame, ...]) -> Failure:
    """Where it was stopped is chance. The loop around that place is the same on every run."""
    for kind in (ast.While, ast.For):
        for frame in frames:
            source_file = source.own_file(frame.file)
            for node in source_file.loops if source_file else ():
                if isinstance(node, kind) and node.lineno <= frame.line <= (node.end_lineno or 0):
                    return locate(failure, source, (frame._replace(line=node.lineno),))
    return at_definition(failure, source, frames[0].function) if frames else failure
