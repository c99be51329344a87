"""Keeps a test from running a submission outside the sandbox."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

from grader.sandbox.host.launcher import BOOT
from grader.sandbox.protocol.handles import CannotCross

TRIPWIRE = "_this_file_ran_outside_the_sandbox"
RAN_OUTSIDE = (
    "the test runs the student's file itself, where it wouldn't be confined. Import the module by name, "
    "or use grader.run_program."
)
_STARTERS = [
    name
    for name in ("system", "fork", "posix_spawn", "execv", "execve", "spawnv")
    if hasattr(os, name)
]


def with_tripwire(files: Mapping[str, bytes], names: tuple[str, ...]) -> dict[str, bytes]:
    """The reference's files for the working folder. A test that runs one by its path fails, and so shows itself."""
    tail = f"\n{TRIPWIRE}\n".encode()
    return {
        name: content + tail * (name in names and name.endswith(".py"))
        for name, content in files.items()
    }


def _refuse(*_: object, **__: object) -> NoReturn:
    raise CannotCross(
        "the test starts a process, which wouldn't be confined. Use grader.run_program, or leave it out."
    )


@contextmanager
def no_processes() -> Iterator[None]:
    popen: Any = subprocess.Popen
    originals, start = {name: getattr(os, name) for name in _STARTERS}, popen._execute_child

    def only_sandboxes(self: object, args: Any, *rest: object) -> object:
        return start(self, args, *rest) if isinstance(args, list) and BOOT in args else _refuse()

    popen._execute_child = only_sandboxes
    vars(os).update(dict.fromkeys(_STARTERS, _refuse))
    try:
        yield
    finally:
        popen._execute_child = start
        vars(os).update(originals)
