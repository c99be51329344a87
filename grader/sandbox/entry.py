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

from .chance import remove_entropy
from .child import Child
from .confine import Confinement
from .ordinary import behave_ordinarily

_OFTEN_IMPORTED = ("copy", "heapq", "string")


def main(settings_json: str) -> None:
    settings = json.loads(settings_json)
    sys.path[:], sys.dont_write_bytecode = settings["path"], True
    for name in [name for name in sys.modules if name.partition(".")[0] == "grader"]:
        del sys.modules[name]  # A student's own grader.py must be theirs to import.
    confinement = Confinement(settings["folder"], settings["secrets"], settings["readable"], settings["without"])
    behave_ordinarily(filtered="seccomp" in confinement.protections)
    remove_entropy()
    if settings["fork"]:
        _serve_forks(confinement, settings)
    else:
        _become_child(confinement, os.dup(0), os.dup(1), settings)


def _become_child(confinement: Confinement, reading: int, writing: int, settings: dict[str, Any]) -> NoReturn:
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
            child = Child(reading, writing, filtered="seccomp" in confinement.protections)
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


def _serve_forks(confinement: Confinement, settings: dict[str, Any]) -> None:
    """Each request gets a number back: a new child's id if it came with a socket, else the last child's status."""
    import array
    from _socket import CMSG_LEN, socket

    for name in _OFTEN_IMPORTED:
        import_module(name)
    control, child = socket(fileno=os.dup(0)), 0
    gc.freeze()  # A collection in a child would otherwise touch, and so copy, every page.
    try:
        while True:
            request, ancillary, _, _ = control.recvmsg(1, CMSG_LEN(4))
            if not request:
                break
            status = _end(child) if child else 0
            child = 0
            for _, _, descriptors in ancillary:
                channel = array.array("i", descriptors)[0]
                if (child := os.fork()) == 0:
                    control.close()
                    _become_child(confinement, channel, channel, settings)
                os.close(channel)
            control.send((child or status).to_bytes(4, "big", signed=True))
    except OSError:
        pass
    finally:  # The grader may have been killed, so its scratch folder is cleared from here.
        if child:
            _end(child)
        import_module("shutil").rmtree(settings["scratch"], ignore_errors=True)


def _end(child: int) -> int:
    """Whoever asked for it may have died before it could kill it."""
    os.kill(child, 9)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
