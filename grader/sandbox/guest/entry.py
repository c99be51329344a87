"""What a freshly started interpreter runs: either one confined child, or a server that forks one on request.

Submissions go straight to the child, so the server's memory never holds anybody's work.
"""

from __future__ import annotations

import gc
import json
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

from grader.sandbox.confinement.linux import Confinement
from grader.sandbox.shared.chance import remove_entropy

from .child import Child
from .ordinary import behave_ordinarily

_OFTEN_IMPORTED = ("copy", "heapq", "string")


def main(settings_json: str) -> None:
    settings = json.loads(settings_json)
    sys.path[:], sys.dont_write_bytecode = settings["path"], True
    for name in [name for name in sys.modules if name.partition(".")[0] == "grader"]:
        del sys.modules[name]  # A student's own grader.py must be theirs to import.
    confinement = Confinement(
        settings["folder"], settings["secrets"], settings["readable"], settings["without"]
    )
    behave_ordinarily(filtered="seccomp" in confinement.protections)
    remove_entropy()
    child = Child(filtered="seccomp" in confinement.protections)
    if settings["fork"]:
        child.rehearse()
        _serve_forks(child, confinement, settings)
    else:
        _become(child, confinement, os.dup(0), os.dup(1), settings)


def _become(
    child: Child, confinement: Confinement, reading: int, writing: int, settings: dict[str, Any]
) -> NoReturn:
    try:
        null = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(null, standard)
        if sys.platform == "win32":
            import msvcrt

            for descriptor in (reading, writing):
                msvcrt.setmode(descriptor, os.O_BINARY)
        try:
            os.chdir(settings["folder"])
            confinement.apply(settings["memory_mb"])
            child.attach(reading, writing)
            hello: dict[str, Any] = {"protections": confinement.protections}
        except Exception as error:  # Up to here, a failure is ours and not the submission's.
            hello = {"error": repr(error)}
        data = json.dumps(hello).encode()
        os.write(writing, len(data).to_bytes(4, "big") + data)
        if "error" not in hello:
            sys.path.insert(0, "")
            child.serve()
    finally:
        os._exit(1)


def _serve_forks(child: Child, confinement: Confinement, settings: dict[str, Any]) -> None:
    """Each request ends the last fork. It gets a new one's id if it came with a socket, else a status."""
    import array
    from _socket import CMSG_LEN, socket

    for name in _OFTEN_IMPORTED:
        import_module(name)
    control = socket(fileno=os.dup(0))
    pid = 0
    gc.freeze()  # A collection in a fork would otherwise touch, and so copy, every page.
    try:
        while True:
            request, ancillary, _, _ = control.recvmsg(1, CMSG_LEN(4))
            if not request:
                break
            status = _end(pid) if pid else 0
            pid = 0
            for _, _, descriptors in ancillary:
                channel = array.array("i", descriptors)[0]
                if (pid := os.fork()) == 0:
                    control.close()
                    _become(child, confinement, channel, channel, settings)
                os.close(channel)
            control.send((pid or status).to_bytes(4, "big", signed=True))
    except OSError:
        pass
    finally:  # The grader may have been killed, so its scratch folder is cleared from here.
        if pid:
            _end(pid)
        import_module("shutil").rmtree(settings["scratch"], ignore_errors=True)


def _end(pid: int) -> int:
    """Whoever asked for it may have died before it could kill it."""
    os.kill(pid, 9)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
