"""Runs a module as a program, from its start to the end of what a process would do on exit."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from contextlib import suppress
from types import CodeType, ModuleType

from .importer import execute


def run_as_main(
    code: CodeType, args: list[str], files: dict[str, bytes]
) -> tuple[int, dict[str, bytes]]:
    """Gives its exit code, and the files that it wrote."""
    folder = os.getcwd()
    for name, content in files.items():
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(content)
    before = _read_folder(folder)
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = os.path.abspath(code.co_filename)
    sys.argv[:] = [code.co_filename, *args]
    exit_code = 0
    try:
        execute(code, vars(main))
    except SystemExit as stop:
        exit_code = _exit_code(stop)
    _shut_down(main)
    after = _read_folder(folder)
    return exit_code, {name: data for name, data in after.items() if before.get(name) != data}


def flush_streams() -> None:
    """The code may have put a buffered stream of its own in place of one of ours."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


def _exit_code(stop: SystemExit) -> int:
    if stop.code is None or isinstance(stop.code, int):
        return stop.code or 0
    print(stop.code, file=sys.__stderr__)
    return 1


def _shut_down(main: ModuleType) -> None:
    if wait_for_threads := getattr(sys.modules.get("threading"), "_shutdown", None):
        wait_for_threads()
    atexit._run_exitfuncs()
    flush_streams()
    # Closes the files that it left open. The latest go first, while a __del__ finds earlier names.
    names = vars(main)
    for name in reversed(list(names)):
        names.pop(name, None)
    gc.collect()


def _read_folder(folder: str) -> dict[str, bytes]:
    found = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            path = os.path.join(parent, name)
            with open(path, "rb") as file:
                found[os.path.relpath(path, folder).replace(os.sep, "/")] = file.read()
    return found
