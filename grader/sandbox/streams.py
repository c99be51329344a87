"""Standard input and output, as the submission sees them."""

from __future__ import annotations

import codecs
import io
import sys
from collections.abc import Callable
from opcode import opname
from typing import Any

_CHUNK = 2**16


class Screen:
    """Collects what is printed, in order. `overflow` is called to pass it on whenever a chunk has gathered."""

    def __init__(self, overflow: Callable[[], None]) -> None:
        self._overflow = overflow
        self._pieces: list[tuple[str, bytes]] = []
        self._size = 0
        self._decoders = {name: codecs.getincrementaldecoder("utf-8")("replace") for name in ("out", "err")}
        self.out, self.err = (
            io.TextIOWrapper(_Sink(self, name), "utf-8", "backslashreplace", newline="\n", write_through=True)
            for name in ("out", "err")
        )

    def add(self, stream: str, data: bytes) -> None:
        for start in range(0, len(data), _CHUNK):
            self._pieces.append((stream, piece := data[start : start + _CHUNK]))
            self._size += len(piece)
            if self._size >= _CHUNK:
                self._overflow()

    def take(self) -> list[tuple[str, str]]:
        runs: list[tuple[str, list[bytes]]] = []
        count, self._size = len(self._pieces), 0
        for stream, data in self._pieces[:count]:  # Another thread may be printing.
            if not runs or runs[-1][0] != stream:
                runs.append((stream, []))
            runs[-1][1].append(data)
        del self._pieces[:count]
        return [(stream, self._decoders[stream].decode(b"".join(parts))) for stream, parts in runs]


class _Sink(io.RawIOBase):
    def __init__(self, screen: Screen, stream: str) -> None:
        self._screen, self.name = screen, stream

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._screen.add(self.name, bytes(data))
        return len(data)


class Keyboard(io.TextIOBase):
    """`ask(prompt, how)` gives the next line typed. `how` is "line" for a read, "input", or "pause" for an `input()`
    whose answer is thrown away."""

    def __init__(self, ask: Callable[[str, str], str]) -> None:
        self._ask = ask

    def input(self, prompt: object = "", /) -> str:
        caller = sys._getframe(1)
        onward = (opname[op] for op in caller.f_code.co_code[caller.f_lasti + 2 :: 2])
        is_pause = next((name for name in onward if name not in ("CACHE", "CALL")), "") == "POP_TOP"
        return self._ask(str(prompt), "pause" if is_pause else "input")

    def readable(self) -> bool:
        return True

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return self._ask("", "line")

    def read(self, size: int | None = -1, /) -> str:
        return "".join(iter(self.readline, ""))
