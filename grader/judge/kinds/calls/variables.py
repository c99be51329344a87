"""A wrong value in a variable, which no function returned."""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from grader.analysis.source import Source
from grader.judge.feedback.places import at_line
from grader.judge.feedback.values import RETURNED_NONE
from grader.model import Failure

from .evaluation import Expression

# From what is said of a function's result.
_REWORDINGS = {
    RETURNED_NONE: (
        "It is None. A method that changes something in place, such as sort(), gives None."
    ),
    "You returned": "It is",
    "What your code returned": "Your value",
    "The result": "The value",
    "should be returned": "is wanted",
    " Follow this call by hand, line by line, to see where it goes astray.": "",
    "Follow this call by hand": "Follow the steps by hand",
    "what it returns": "it",
}


def about_a_variable(failure: Failure, line: Expression, value: Any, source: Source) -> Failure:
    cause = failure.cause
    for usual, fitting in _REWORDINGS.items():
        cause = cause.replace(usual, fitting)
    if type(value).__name__ == "ellipsis":
        failure = Failure("")
        cause = "It is still the ... of the starter. Put your answer in its place."
    failure = replace(failure, cause=cause)
    for source_file in source.own:
        for statement in reversed(source_file.kept()):
            if source_file.names.globals_written(statement).intersection(line.free):
                return at_line(failure, source_file, statement.lineno)
    return failure
