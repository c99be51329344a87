"""Salvages the definitions that compile from a file that doesn't, and says what is wrong in a beginner's words."""

from __future__ import annotations

import ast
import re
import warnings
from dataclasses import dataclass
from itertools import pairwise

MAX_SYNTAX_ERRORS = 30
_MAX_SPAN = 200
_CONTINUES = re.compile(r"(else|elif|except|finally)\b|[)\]}#]|$")
_HEADER = re.compile(r"\s*(?:async\s+)?(?:def|class|Def|Class|DEF)\s+([^\W\d]\w*)")
_BY_MESSAGE = (
    (r"expected ':'", "A colon (:) is missing at the end of this line."),
    (
        r"expected an indented block",
        "The line before this one ends with a colon, so this one must be indented.",
    ),
    (
        r"unexpected indent",
        "This line is indented further than the one before it, with no reason to be.",
    ),
    (r"unindent does not match", "This line's indentation doesn't line up with any line above it."),
    (r"'(.)' was never closed", "The {0} opened on this line is never closed."),
    (r"unmatched '(.)'", "The {0} on this line closes nothing."),
    (
        r"closing parenthesis '(.)' does not match .*'(.)'",
        "The {0} on this line doesn't match the {1} before it.",
    ),
    (r"unterminated .*string", "A string starts on this line and has no closing quote."),
    (r"Maybe you meant '=='", "To compare two values, write ==. A single = assigns."),
    (
        r"'(return|yield)' outside function",
        "This {0} is outside any function. Indent it to put it in one.",
    ),
    (r"'(break|continue)'.* loop", "This {0} is not inside a loop."),
    (r"forgot a comma", "A comma or an operator seems to be missing."),
)
_BY_LINE = (
    (
        r"[“”‘’]",
        "This line has curly quotes, which word processors put in. Retype them as straight quotes.",
    ),
    (
        r"[\xa0\u2007\u202f]",
        "This line has a no-break space, which comes from pasting. Retype its spaces.",
    ),
    (
        r"[\u200b-\u200f\ufeff]",
        "This line has an invisible character, which comes from pasting. Retype the line.",
    ),
    (
        r"[–—−]",
        "This line has a long dash, which word processors put in. Retype it as a minus sign.",
    ),
    (
        r"(^|:)\s*print\s+[^\s(=]",
        "This is Python 2. In Python 3, print needs brackets: print(...).",
    ),
    (
        r"^\s*(except\s+[\w.]+\s*,\s*\w+\s*:|raise\s+\w+\s*,)|<>|`",
        "This is Python 2, and the lab runs on Python 3.",
    ),
    (r"^\s*else\s+if\b", "Python spells 'else if' as elif."),
    (r"^\s*>>>", "The >>> comes from Python's interactive prompt, and doesn't belong in a file."),
)


@dataclass(frozen=True)
class SyntaxProblem:
    file: str
    line: int
    cause: str
    name: str = ""
    """The function or class that was lost to it."""


def parse(text: str, file: str, *, may_await: bool = False) -> ast.Module:
    """Raises SyntaxError for whatever Python would refuse, including what only the compiler notices."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text, file)
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if may_await else 0
            compile(tree, file, "exec", flags=flags, dont_inherit=True)
            return tree
    except (RecursionError, MemoryError):
        raise SyntaxError("this is nested too deeply for Python") from None
    except ValueError:
        line = text[: text.find("\0")].count("\n") + 1
        raise SyntaxError(
            "this holds a character that can't be in a Python file", (file, line, 1, "")
        ) from None


def salvage(
    text: str, file: str, *, may_await: bool = False
) -> tuple[ast.Module, list[SyntaxProblem]]:
    """The file's tree with line numbers kept. A definition that doesn't compile is there, and halts when used."""
    try:
        return parse(text, file, may_await=may_await), []
    except SyntaxError as error:
        whole = _syntax_problem(error, text.split("\n"), file, 0)
    lines, syntax_problems = text.split("\n"), list[SyntaxProblem]()
    _mend(lines, 0, len(lines), "", file, syntax_problems)
    try:
        if len(syntax_problems) <= MAX_SYNTAX_ERRORS:
            return parse("\n".join(lines), file), syntax_problems or [whole]
    except SyntaxError:
        pass
    return parse(halt_call(whole), file), [whole]


def halt_call(syntax_problem: SyntaxProblem) -> str:
    return f"__halt__('syntax', {f'{syntax_problem.file}:{syntax_problem.line}'!r})"


def is_stub(node: ast.AST) -> bool:
    """Whether it stands for a definition that didn't compile."""
    if not isinstance(node, ast.FunctionDef):
        return False
    call = getattr(node.body[0], "value", None)
    return isinstance(call, ast.Call) and getattr(call.func, "id", "") == "__halt__"


def _mend(
    lines: list[str],
    first: int,
    last: int,
    indent: str,
    file: str,
    syntax_problems: list[SyntaxProblem],
) -> None:
    """Blank out each statement at this indentation that doesn't compile."""
    starts, decorated = [first], False
    for number in range(first, last):
        rest = lines[number].removeprefix(indent)
        if (
            lines[number].startswith(indent)
            and not rest[:1].isspace()
            and not _CONTINUES.match(rest)
        ):
            if number > first and not decorated:
                starts.append(number)
            decorated = rest.startswith("@")
    starts.append(last)
    resume = first
    for position, (start, end) in enumerate(pairwise(starts)):
        if start < resume or len(syntax_problems) > MAX_SYNTAX_ERRORS:
            continue
        error = _error_in(lines, start, end, indent)
        # A string or a bracket may rightly run on over lines that aren't indented.
        if error and re.search("never closed|unterminated triple|EOF", error.msg):
            ends = starts[position + 2 : position + _MAX_SPAN]
            resume = next(
                (later for later in ends if not _error_in(lines, start, later, indent)), start
            )
        if error and resume <= start and _is_stray_demo(error, lines, start, end, indent):
            stray = start + (error.lineno or 1) - 1
            syntax_problems.append(_syntax_problem(error, lines, file, start))
            lines[stray:end] = [""] * (end - stray)
        elif error and resume <= start:
            _leave_out(
                lines,
                start,
                end,
                indent,
                _syntax_problem(error, lines, file, start - bool(indent)),
                syntax_problems,
            )


def _is_stray_demo(error: SyntaxError, lines: list[str], start: int, end: int, indent: str) -> bool:
    """Lines after a whole definition that were meant for the margin, and missed it by a space."""
    stray = start + (error.lineno or 1) - 1
    missed = all(re.match(r"\s*$| (?!return\b)\S", line) for line in lines[stray:end])
    return (
        "unindent" in error.msg
        and not indent
        and missed
        and not _error_in(lines, start, stray, indent)
    )


def _error_in(lines: list[str], start: int, end: int, indent: str) -> SyntaxError | None:
    try:
        parse("\n".join(["class _:"] * bool(indent) + lines[start:end] + [f"{indent}pass"]), "")
    except SyntaxError as error:
        error.lineno = min(
            error.lineno or 1, len("\n".join(lines[start:end]).rstrip().split("\n")) + bool(indent)
        )
        return error
    return None


def _leave_out(
    lines: list[str],
    start: int,
    end: int,
    indent: str,
    syntax_problem: SyntaxProblem,
    syntax_problems: list[SyntaxProblem],
) -> None:
    code = [
        n
        for n in range(start, end)
        if lines[n].strip() and not lines[n].lstrip().startswith(("#", "@"))
    ]
    header = _HEADER.match(lines[code[0]]) if code else None
    if (
        header
        and not indent
        and len(code) > 1
        and re.match(r"class\b.*:\s*(#.*)?$", lines[code[0]])
    ):
        trial, found = lines[:end], list[SyntaxProblem]()
        inner = lines[code[1]][: -len(lines[code[1]].lstrip())]
        if inner:
            _mend(trial, code[0] + 1, end, inner, syntax_problem.file, found)
            if found and not _error_in(trial, start, end, ""):
                lines[:end] = trial
                syntax_problems += found
                return
    lines[start:end] = [""] * (end - start)
    if header:
        stub = f"{indent}def {header[1]}(*args, **kwargs): {halt_call(syntax_problem)}"
        lines[code[0]] = stub if not _error_in([stub], 0, 1, indent) else ""
    syntax_problems.append(
        SyntaxProblem(
            syntax_problem.file,
            syntax_problem.line,
            syntax_problem.cause,
            header[1] if header else "",
        )
    )


def _syntax_problem(error: SyntaxError, lines: list[str], file: str, offset: int) -> SyntaxProblem:
    number = max(1, min((error.lineno or 1) + offset, len(lines)))
    return SyntaxProblem(file, number, _cause(error, lines, number))


def _cause(error: SyntaxError, lines: list[str], number: int) -> str:
    line = lines[number - 1][:500]
    nearby = [text[:1] for text in lines[max(0, number - 4) : number]]
    if isinstance(error, TabError) or (
        isinstance(error, IndentationError) and {"\t", " "} <= set(nearby)
    ):
        return "The indentation here mixes tabs and spaces. Use only spaces."
    code = re.sub(r"\"[^\"]*\"|'[^']*'|#.*", "0", line)
    for pattern, sentence in _BY_LINE:
        if re.search(pattern, code):
            return sentence
    if "expected an indented block" in error.msg and line.rstrip().endswith(":"):
        return "This line ends with a colon, so an indented line must follow it."
    for pattern, sentence in _BY_MESSAGE:
        if found := re.search(pattern, error.msg):
            return sentence.format(*found.groups())
    return f"Python says: {re.sub(r' [(]?(detected at|on) line .*', '', error.msg).rstrip('.')}."
