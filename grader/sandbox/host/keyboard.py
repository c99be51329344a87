"""Types into a confined command a line at a time, as it asks, so that its prompts can be told."""

from __future__ import annotations

import fcntl
import os
import struct
import termios
from collections import deque
from contextlib import suppress

# The kernel's struct seccomp_notif and seccomp_notif_resp, and the ioctls that take them.
_NOTICE = struct.Struct("QIIiIQ6Q")
_ANSWER = struct.Struct("QqiI")
_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_CONTINUE = 1


class Keyboard:
    """Without a `listener`, reads can't be seen, and whatever is typed goes in at once."""

    def __init__(self, pipe: int, listener: int | None) -> None:
        os.set_blocking(pipe, False)
        self.pipe = pipe
        self.listener = listener
        self.unsent = b""
        self._inode = os.fstat(pipe).st_ino
        self._lines: deque[bytes] = deque()
        self._is_last = False
        self._is_closed = False

    def type(self, text: bytes, *, is_last: bool) -> None:
        self._is_last = is_last
        if self.listener is None:
            self.unsent += text
            self.send()
        else:
            self._lines.extend(text.splitlines(keepends=True))

    def send(self) -> None:
        """As much as the pipe takes."""
        try:
            if self.unsent:
                self.unsent = self.unsent[os.write(self.pipe, self.unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self.unsent = b""
        if self._is_last and not self.unsent and not self._lines:
            self._close_pipe()

    def take_request(self) -> tuple[int, bytes | None]:
        """A read that waits for `release`: its ticket, and the line that is typed for it.

        That is empty at the end of the input, and None if the read needs nothing new.
        """
        assert self.listener is not None
        notice = bytearray(_NOTICE.size)
        try:
            fcntl.ioctl(self.listener, _RECEIVE, notice)
        except OSError:  # A signal has interrupted it.
            return 0, None
        ticket, thread, _, _, _, _, descriptor, *_ = _NOTICE.unpack(notice)
        if not self._is_ours(thread, descriptor) or self.unsent or self._unread():
            return ticket, None
        self.unsent = line = self._lines.popleft() if self._lines else b""
        if line:
            self._is_last = False  # So that it stays open, and what is unread can be counted.
        else:
            self._close_pipe()
        self.send()
        return ticket, line

    def release(self, ticket: int) -> None:
        assert self.listener is not None
        with suppress(OSError):
            fcntl.ioctl(self.listener, _SEND, _ANSWER.pack(ticket, 0, 0, _CONTINUE))

    def _is_ours(self, thread: int, descriptor: int) -> bool:
        with suppress(OSError):
            return (
                descriptor == 0 or os.stat(f"/proc/{thread}/fd/{descriptor}").st_ino == self._inode
            )
        return False

    def _unread(self) -> bool:
        return not self._is_closed and any(fcntl.ioctl(self.pipe, termios.FIONREAD, bytes(4)))

    def _close_pipe(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            os.close(self.pipe)

    def close(self) -> None:
        self._close_pipe()
        if self.listener is not None:
            os.close(self.listener)
