"""Confines the calling process: Landlock for files, seccomp for the rest, rlimits, and no capabilities."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress

from . import seccomp

if sys.platform != "win32":
    import resource

MAX_FILE_BYTES = 32 * 2**20
MAX_OPEN_FILES = 1024
PYTHONS_OWN_MB = 48
"""What Python maps before any student's code."""
_THREAD_STACKS_BYTES = 32 * 2**30

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR, _REFER, _TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 13, 1 << 14
_REMOVE, _MAKE_DIR_OR_FILE = (
    0b11 << 4,
    0b11 << 7,
)  # No links, pipes or devices: the judge looks in this folder too.
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}
_SET_PDEATHSIG, _GET_SECCOMP, _SET_SECCOMP, _SET_NO_NEW_PRIVS = 1, 21, 22, 38
_SYSTEM = (
    "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/etc/localtime",
    "/usr/share/zoneinfo", "/usr/share/fonts", "/usr/share/dict", "/usr/share/locale", "/etc/mime.types",
    "/etc/os-release", "/dev/urandom", "/dev/random", "/dev/zero", "/sys/devices/system/cpu",
)  # fmt: skip


def _landlock_abi(libc: ctypes.CDLL) -> int:
    return int(libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1))


def available(without: list[str]) -> set[str]:
    """Which of Landlock and seccomp this kernel offers."""
    if sys.platform != "linux":
        return set()
    libc = ctypes.CDLL(None)
    has_table = os.uname().machine in seccomp.ARCHITECTURES and sys.maxsize > 2**32
    offered = {
        "landlock": _landlock_abi(libc) > 0,
        "seccomp": has_table and libc.prctl(_GET_SECCOMP, 0, 0, 0, 0) >= 0,
    }
    return {name for name, there in offered.items() if there and name not in without}


class Confinement:
    """Prepared once, so that each new process has only to `apply` it."""

    def __init__(
        self, folder: str, secrets: list[str], readable: list[str], without: list[str]
    ) -> None:
        self.protections = ["limits"]
        self._folder, self._ruleset, self._user = folder, -1, 0
        if sys.platform != "linux":
            return
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._libc.prctl, self._libc.capset  # noqa: B018  Looked up now, and not anew in every child.
        self._libraries = (
            [path for path in sys.path if os.path.isdir(path)] if os.geteuid() == 0 else []
        )
        self.protections.append("no capabilities")
        offered = available(without)
        if "landlock" in offered:
            self._ruleset = self._landlock(
                _landlock_abi(self._libc), [os.path.realpath(path) for path in secrets], readable
            )
            self.protections.append("landlock")
        elif os.geteuid() == 0 and (user := _spare_user(folder)):
            self._user = user
            self.protections.append("separate user")
        if "seccomp" in offered:
            self._filter = ctypes.create_string_buffer(
                code := seccomp.build(os.uname().machine), len(code)
            )
            self.protections.append("seccomp")

    def apply(self, memory_mb: int) -> None:
        if sys.platform == "win32":
            return
        _limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
        if (
            sys.platform != "linux"
        ):  # macOS doesn't enforce a limit on memory. The judge watches it.
            return
        _limit(resource.RLIMIT_AS, (memory_mb + PYTHONS_OWN_MB) * 2**20, spare=_THREAD_STACKS_BYTES)
        self._give_up_root()
        self._check(self._libc.prctl(_SET_PDEATHSIG, 9, 0, 0, 0))
        self._check(self._libc.prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        if self._ruleset >= 0:
            self._check(self._libc.syscall(_RESTRICT_SELF, self._ruleset, 0))
            os.close(self._ruleset)
        if "seccomp" in self.protections:
            program = struct.pack("HP", len(self._filter) // 8, ctypes.addressof(self._filter))
            self._check(self._libc.prctl(_SET_SECCOMP, 2, program, 0, 0))

    def _give_up_root(self) -> None:
        opened = {path: os.open(path, os.O_PATH) for path in self._libraries}
        if self._user:
            os.setgroups([])
            os.setgid(self._user)
            os.setuid(self._user)
        self._check(self._libc.capset(struct.pack("Ii", 0x20080522, 0), bytes(24)))
        for path, descriptor in opened.items():
            if os.path.isdir(path):
                os.close(descriptor)
            else:  # Python lives under somebody's private home. The descriptor leads past it.
                _move_imports(path, f"/proc/self/fd/{descriptor}")

    def _landlock(self, abi: int, secrets: list[str], readable: list[str]) -> int:
        handled = (1 << _RIGHTS_BY_ABI.get(abi, 16)) - 1
        # Also TCP from ABI 4, and signals and abstract sockets from 6, in case seccomp is missing.
        attributes = struct.pack("QQQ", handled, 0b11, 0b11)[
            : 24 if abi >= 6 else 16 if abi >= 4 else 8
        ]
        ruleset = self._check(
            self._libc.syscall(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0)
        )
        roots = {
            os.path.realpath(path)
            for path in (*sys.path, os.path.join(sys.base_prefix, "lib"), *_SYSTEM)
        }
        write = _READ_FILE | _WRITE_FILE | _TRUNCATE
        rules = [rule for root in roots for rule in _readable(root, secrets)]
        rules += [(path, _READ_FILE) for path in (*readable, *_shared_libraries(secrets))]
        rules += [
            (os.devnull, write),
            (self._folder, write | _READ_DIR | _REMOVE | _MAKE_DIR_OR_FILE | _REFER),
        ]
        for path, rights in rules:
            try:
                descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            except OSError:
                continue
            self._libc.syscall(
                _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & handled, descriptor), 0
            )
            os.close(descriptor)
        return ruleset

    @staticmethod
    def _check(result: int) -> int:
        if result < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return result


def _limit(which: int, limit: int, *, spare: int = 0) -> None:
    """The process may itself raise the limit by `spare`."""
    if sys.platform != "win32":
        inherited = resource.getrlimit(which)[1]
        hard = limit + spare if inherited < 0 else min(limit + spare, inherited)
        resource.setrlimit(which, (min(limit, hard), hard))


def _shared_libraries(secrets: list[str]) -> Iterator[str]:
    """Those on LD_LIBRARY_PATH. Not their folders, one of which may be somebody's home."""
    inside_a_secret = tuple(secret + os.sep for secret in secrets)
    for folder in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep):
        names = []
        with suppress(OSError):
            names = os.listdir(folder)
        for name in names:
            if name.endswith(".so") or ".so." in name:
                path = os.path.realpath(os.path.join(folder, name))
                if not path.startswith(inside_a_secret):
                    yield path


def _readable(path: str, secrets: list[str]) -> Iterator[tuple[str, int]]:
    """Landlock can only allow, so a folder that holds a secret is allowed child by child."""
    if path in secrets:
        return
    if not any(secret.startswith(path + os.sep) for secret in secrets):
        yield path, _READ_FILE | _READ_DIR if os.path.isdir(path) else _READ_FILE
    elif os.path.isdir(path):
        yield (
            path,
            _READ_DIR,
        )  # Imports must list it. This reveals the secret's file names, and no more.
        for name in os.listdir(path):
            yield from _readable(os.path.join(path, name), secrets)


def _spare_user(folder: str) -> int:
    """Give the folder to a user id that no other sandbox has. Zero if that can't be done."""
    for user in (
        2**24 + os.getpid(),
        30_000 + os.getpid() % 30_000,
    ):  # A container may map only the first 65,536.
        try:
            os.chown(folder, user, user)
        except OSError:
            continue
        return user
    return 0


def _move_imports(old: str, new: str) -> None:
    sys.path[sys.path.index(old)] = new
    for module in list(sys.modules.values()):
        if isinstance(paths := getattr(module, "__dict__", {}).get("__path__"), list):
            paths[:] = [
                new + path[len(old) :] if os.path.dirname(path) == old else path for path in paths
            ]
