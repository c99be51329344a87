"""Confines a compiler or a compiled program, between fork and exec. Linux only."""

from __future__ import annotations

import ctypes
import errno
import os
import re
import resource
import socket
from collections.abc import Collection, Sequence

from . import landlock, linux, seccomp
from .seccomp import ALLOW, DENY, ERRNO, Instruction, by_argument, for_call, verdict

_PRETEND = [verdict(ERRNO)]
_PERMIT = [verdict(ALLOW)]
_NEW_NAMESPACES = 0x7E020000
_FIONREAD = 0x541B
_IOCTLS = by_argument(1, (*seccomp.IOCTLS, _FIONREAD), otherwise=ERRNO | errno.ENOTTY)

# What each need adds to Python's filter: calls, by their numbers on (x86-64, AArch64).
_NEEDS: dict[str, dict[str, tuple[int | None, int | None, list[Instruction]]]] = {
    "any": {
        "execve": (59, 221, _PERMIT),
        "arch_prctl": (158, None, _PERMIT),
        "close_range": (436, 436, _PERMIT),
        "tgkill": (234, 131, _PERMIT),  # A second filter keeps it to the process itself.
        "ioctl": (16, 29, _IOCTLS),
    },
    "processes": {
        "clone": (56, 220, by_argument(0, (0,), mask=_NEW_NAMESPACES)),
        "fork": (57, None, _PERMIT),
        "vfork": (58, None, _PERMIT),
        "wait4": (61, 260, _PERMIT),
        "waitid": (247, 95, _PERMIT),
        # Landlock doesn't cover modes, so the judge sets those of what is built.
        "chmod": (90, None, _PRETEND),
        "fchmod": (91, 52, _PRETEND),
        "fchmodat": (268, 53, _PRETEND),
    },
    "processor control": {
        "membarrier": (324, 283, _PERMIT),
        "sched_setaffinity": (203, 122, _PRETEND),
    },
    "no sleep": {
        "nanosleep": (35, 101, _PRETEND),
        "clock_nanosleep": (230, 115, _PRETEND),
    },
    "own facts": {},
}
_READ = (0, 63)
_SECCOMP = (317, 277)
_SET_MODE_FILTER = 1
_NEW_LISTENER = 8
_NOTIFY = 0x7FC00000
_FIRST_KERNEL_THAT_CONTINUES = (5, 5)
_NO_RANDOM_ADDRESSES = 0x40000
_STACK_BYTES = 8 * 2**20


class CommandConfinement:
    """Prepared in the judge. Each new process calls `apply`, which nothing undoes."""

    def __init__(
        self,
        folder: str,
        *,
        secrets: Sequence[str],
        reads: Sequence[str],
        runs: Sequence[str],
        needs: Collection[str],
        without: list[str],
        most_bytes: int,
        owns: Sequence[str],
    ) -> None:
        """If it must run as a separate user, that one `owns` these folders."""
        self._most_bytes = most_bytes
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._needs = ["any", *needs]
        self._user = None
        offered = linux.available(without)
        self.protections = ["limits", "no capabilities"]
        if "landlock" in offered:
            self._rules = landlock.rules_for_a_command(folder, secrets, reads, runs)
            self.protections.append("landlock")
        elif os.geteuid() == 0 and all(users := list(map(linux.spare_user, owns))):
            self._user = users[0]
            self.protections.append("separate user")
        if "seccomp" in offered:
            self._column = seccomp.ARCHITECTURES[os.uname().machine][0]
            self._filter = _buffer(seccomp.build(os.uname().machine, self._additions()))
            self.protections.append("seccomp")

    def _additions(self) -> list[Instruction]:
        added = []
        for need in self._needs:
            for x86, arm, instructions in _NEEDS[need].values():
                if (number := (x86, arm)[self._column]) is not None:
                    added += for_call(number, instructions)
        return added

    def apply(self, cpu_seconds: int, watcher: socket.socket | None, every_read: bool) -> None:
        """`watcher` is sent a descriptor that tells of reads, if this system can give one."""
        libc = self._libc
        linux.set_limit(resource.RLIMIT_FSIZE, linux.MAX_FILE_BYTES)
        linux.set_limit(resource.RLIMIT_CORE, 0)
        linux.set_limit(resource.RLIMIT_NOFILE, linux.MAX_OPEN_FILES)
        linux.set_limit(resource.RLIMIT_STACK, _STACK_BYTES)
        linux.set_limit(resource.RLIMIT_CPU, cpu_seconds)
        if self._most_bytes:
            linux.set_limit(resource.RLIMIT_DATA, self._most_bytes)
        libc.personality(ctypes.c_ulong(_NO_RANDOM_ADDRESSES))
        # Before root is given up, which may hide the paths.
        ruleset = self._ruleset() if "landlock" in self.protections else None
        linux.give_up_privileges(libc, self._user)
        linux.bind_to_parent(libc)
        if ruleset is not None:
            linux.checked(landlock.restrict_self(libc, ruleset))
        if "seccomp" in self.protections:
            self._keep_signals_at_home()
            if watcher and _kernel() >= _FIRST_KERNEL_THAT_CONTINUES:
                self._announce_reads(watcher, every_read)
            linux.install_filter(libc, self._filter)

    def _ruleset(self) -> int:
        ruleset = linux.checked(landlock.create_ruleset(self._libc))
        own = landlock.rules_for_own_facts() if "own facts" in self._needs else []
        landlock.allow(self._libc, ruleset, [*self._rules, *own])
        return ruleset

    def _keep_signals_at_home(self) -> None:
        x86, arm, _ = _NEEDS["any"]["tgkill"]
        only_itself = by_argument(0, (os.getpid(),), otherwise=DENY)
        code = _for_one_call((x86, arm)[self._column] or 0, only_itself)
        linux.install_filter(self._libc, code)

    def _announce_reads(self, watcher: socket.socket, every_read: bool) -> None:
        of_input = by_argument(0, (0,), then=_NOTIFY, otherwise=ALLOW)
        code = _for_one_call(_READ[self._column], [verdict(_NOTIFY)] if every_read else of_input)
        arguments = (_SET_MODE_FILTER, _NEW_LISTENER, linux.describe_filter(code))
        listener = self._libc.syscall(_SECCOMP[self._column], *arguments)
        if listener >= 0:
            socket.send_fds(watcher, [b"."], [listener])


def _for_one_call(number: int, instructions: list[Instruction]) -> ctypes.Array[ctypes.c_char]:
    """A filter that leaves every other call to the main one."""
    load = (seccomp.LOAD, 0, 0, seccomp.CALL_NUMBER)
    return _buffer(seccomp.assemble([load, *for_call(number, instructions), verdict(ALLOW)]))


def _buffer(code: bytes) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(code, len(code))


def _kernel() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
