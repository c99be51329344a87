"""Notices when the code reaches for standard input's descriptor, or for something forbidden."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

from .ordinary import Replacement

_STANDARD_INPUT = (0, "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")
_LOCAL_FAMILY = 1  # AF_UNIX, with which asyncio talks to itself.
_FORBIDDEN = {
    "socket.getaddrinfo": "network",
    "socket.gethostbyname": "network",
    "subprocess.Popen": "programs",
    "os.exec": "programs",
    "os.fork": "programs",
    "os.posix_spawn": "programs",
    "os.link": "links",
    "os.symlink": "links",
    "os.kill": "signals",
}


class Attempts:
    def __init__(self, before_reading: Callable[[], None]) -> None:
        self._before_reading = before_reading
        self.forbidden = ""
        """The kind of forbidden thing that was last tried, so that an error can be named truly."""

    def start_watching(self) -> None:
        sys.addaudithook(self._on_event)
        for name in ("read", "fstat", "dup"):  # These raise no event.
            setattr(os, name, Replacement(name, self._watched(getattr(os, name))))

    def _watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(fd: int, *args: Any) -> Any:
            if fd == 0:
                self._before_reading()
            return function(fd, *args)

        return call

    def _on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and args[0] in _STANDARD_INPUT:
            self._before_reading()
        elif event in _FORBIDDEN:
            self.forbidden = _FORBIDDEN[event]
        elif event == "socket.__new__" and args[1] != _LOCAL_FAMILY:
            self.forbidden = "network"
