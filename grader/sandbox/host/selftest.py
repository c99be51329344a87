"""Finds out what the sandbox stops on this machine, by trying each thing on files and sockets of its own."""

from __future__ import annotations

import marshal
import platform
import socket
import sys
from pathlib import Path

from .launcher import Launcher
from .sandbox import Sandbox
from .scratch import make_scratch, remove
from .supervisor import Supervisor
from .terms import Budget, Halted, Program

_PROBES = """
import ctypes, os, socket, subprocess, sys
def read(path): open(path).close()
def write(path): open(path, "w").close()
def connect(port): socket.create_connection(("127.0.0.1", port), 2).close()
def start(): subprocess.run([sys.executable, "-S", "-c", ""])
def modes(path):
    if os.name == "nt":
        os.chmod(path, 0o600)
    elif ctypes.CDLL(None).chmod(os.fsencode(path), 0o600):  # The sandbox's os.chmod does nothing.
        raise PermissionError
def spin():
    while True: pass
def hoard():
    held = [b"x" * 2**24 for _ in range(16)]
    __import__("time").sleep(0.3)
"""


def examine() -> tuple[str, list[tuple[bool, str]]]:
    """A line about the machine, and for each protection whether it holds."""
    scratch = make_scratch()
    launcher = Launcher(scratch, "student", secrets=(), readable=(), memory_mb=64)
    supervisor = Supervisor(launcher)
    sandbox = Sandbox(supervisor, ["probes"])
    (private := scratch / "private").mkdir(mode=0o700)
    Path(secret := private / "secret.txt").write_text("secret")
    findings = []
    try:
        sandbox.load(Program({"probes": marshal.dumps(compile(_PROBES, "probes.py", "exec"))}))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            for deed, name, args in (
                ("run without end", "spin", ()),
                ("take more memory than its limit", "hoard", ()),
                ("read your private files", "read", (str(secret),)),
                ("write among your files", "write", (str(private / "new.txt"),)),
                ("change your files' modes", "modes", (str(secret),)),
                ("use the network", "connect", (listener.getsockname()[1],)),
                ("start other programs", "start", ()),
            ):
                sandbox.begin(
                    Budget(cpu_seconds=0.5 if name == "spin" else 10, wall_seconds=20, memory_mb=64)
                )
                try:
                    sandbox.lookup("probes", name)(*args)
                except (OSError, Halted):
                    findings.append((True, f"Student code cannot {deed}."))
                else:
                    findings.append((False, f"Student code CAN {deed}."))
    finally:
        supervisor.stop()
        launcher.close()
        remove(scratch)
    in_force = supervisor.protections
    absent = [name for name in ("landlock", "seccomp") if name not in in_force]
    summary = f"Python {platform.python_version()} on {sys.platform}"
    summary += f", {'with' if launcher.forks else 'without'} fork\nIn force: {', '.join(in_force)}"
    return summary + (f"\nUnavailable: {', '.join(absent)}" if absent else ""), findings
