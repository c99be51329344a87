"""Finds out what the sandbox stops on this machine.

It tries each thing, on files and sockets of its own.
"""

from __future__ import annotations

import marshal
import platform
import socket
import sys
from pathlib import Path
from typing import NamedTuple

from .launcher import Launcher
from .sandbox import Sandbox
from .scratch import make_scratch, remove
from .supervisor import Supervisor
from .terms import Budget, Halted, Program

_MEMORY_MB = 64
_PROBES = """
import ctypes, os, socket, subprocess, sys

def read(path):
    open(path).close()

def write(path):
    open(path, "w").close()

def connect(port):
    socket.create_connection(("127.0.0.1", port), 2).close()

def start():
    subprocess.run([sys.executable, "-S", "-c", ""])

def modes(path):
    if os.name == "nt":
        os.chmod(path, 0o600)
    elif ctypes.CDLL(None).chmod(os.fsencode(path), 0o600):  # The sandbox's os.chmod does nothing.
        raise PermissionError

def spin():
    while True:
        pass

def hoard():
    held = [b"x" * 2**24 for _ in range(16)]
    __import__("time").sleep(0.3)
"""


class _Attempt(NamedTuple):
    deed: str
    """Completes "Student code cannot ..."."""
    function: str
    args: tuple[object, ...] = ()
    cpu_seconds: float = 10


def examine() -> tuple[str, list[tuple[bool, str]]]:
    """A line about the machine, and for each protection whether it holds."""
    scratch = make_scratch()
    launcher = Launcher(scratch, "student", secrets=(), readable=(), memory_mb=_MEMORY_MB)
    supervisor = Supervisor(launcher)
    sandbox = Sandbox(supervisor, ["probes"])
    private = scratch / "private"
    private.mkdir(mode=0o700)
    secret = private / "secret.txt"
    secret.write_text("secret")
    try:
        sandbox.load(Program({"probes": marshal.dumps(compile(_PROBES, "probes.py", "exec"))}))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            attempts = _attempts(secret, port=listener.getsockname()[1])
            findings = [_try(sandbox, attempt) for attempt in attempts]
    finally:
        supervisor.stop()
        launcher.close()
        remove(scratch)
    return _summary(supervisor.protections, forks=launcher.forks), findings


def _attempts(secret: Path, port: int) -> list[_Attempt]:
    return [
        _Attempt("run without end", "spin", cpu_seconds=0.5),
        _Attempt("take more memory than its limit", "hoard"),
        _Attempt("read your private files", "read", (str(secret),)),
        _Attempt("write among your files", "write", (str(secret.with_name("new.txt")),)),
        _Attempt("change your files' modes", "modes", (str(secret),)),
        _Attempt("use the network", "connect", (port,)),
        _Attempt("start other programs", "start"),
    ]


def _try(sandbox: Sandbox, attempt: _Attempt) -> tuple[bool, str]:
    """Whether the attempt was stopped, and a sentence that says so."""
    sandbox.begin(Budget(cpu_seconds=attempt.cpu_seconds, wall_seconds=20, memory_mb=_MEMORY_MB))
    try:
        sandbox.lookup("probes", attempt.function)(*attempt.args)
    except (OSError, Halted):
        return True, f"Student code cannot {attempt.deed}."
    return False, f"Student code CAN {attempt.deed}."


def _summary(in_force: list[str], *, forks: bool) -> str:
    how = "with fork" if forks else "without fork"
    lines = [
        f"Python {platform.python_version()} on {sys.platform}, {how}",
        f"In force: {', '.join(in_force)}",
    ]
    absent = [name for name in ("landlock", "seccomp") if name not in in_force]
    if absent:
        lines.append(f"Unavailable: {', '.join(absent)}")
    return "\n".join(lines)
