"""Two ways to start a confined process, behind one interface: forked from a server, or started anew."""

from __future__ import annotations

import json
import mmap
import os
import queue
import select
import site
import socket
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

_PACKAGE = Path(__file__).resolve().parents[2]
BOOT = "import sys; sys.path[0] = sys.argv[1]; from grader.sandbox.guest.entry import main; main(sys.argv[2])"
_ADDR_NO_RANDOMIZE = 0x40000
_PF_EXITING = 4


class SandboxError(BaseException):
    """The sandbox failed, through no fault of the code in it. No test's `except Exception` may hide that."""


def can_fork() -> bool:
    return sys.platform == "linux" and os.environ.get("GRADER_SANDBOX") != "spawn"


class Process(Protocol):
    def send(self, data: bytes) -> None:
        """Never blocks, even if the process has stopped reading."""

    def receive(self, timeout: float) -> bytes | None:
        """Some bytes; none if the process has gone; None if the time ran out."""

    def cpu_seconds(self) -> float: ...

    def memory_bytes(self) -> int:
        """What it has in use."""

    def reserved_bytes(self) -> int:
        """What counts towards the system's own limit on it, used or not."""

    def wants_cpu(self) -> bool:
        """Whether it is known to be running or waiting for a core, and so not asleep."""

    def is_over(self) -> bool:
        """Whether, having closed its channel, it has ended too."""

    def kill(self) -> None: ...

    def wait(self) -> int: ...


class Launcher:
    """Starts one process at a time, all confined to the same folder."""

    def __init__(
        self,
        scratch: Path,
        name: str,
        *,
        secrets: Iterable[str],
        readable: Iterable[str],
        memory_mb: int,
    ) -> None:
        self.folder = scratch / name
        self.folder.mkdir(mode=0o700)
        self.forks = can_fork()
        self._settings = {
            "folder": str(self.folder),
            "scratch": str(scratch),
            "secrets": [*secrets, str(_PACKAGE), str(scratch)],
            "readable": list(readable),
            "without": os.environ.get("GRADER_SANDBOX_WITHOUT", "").split(","),
            "path": _library_path(),
            "memory_mb": memory_mb,
            "fork": self.forks,
        }
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def warm_up(self) -> None:
        """Let the fork server start while the caller does something else."""
        if self.forks and self._server is None:
            ours, theirs = socket.socketpair()
            with theirs:
                self._server = self._start_interpreter(theirs, subprocess.DEVNULL), ours

    def start(self) -> Process:
        try:
            if not self.forks:
                return _Spawned(
                    self._start_interpreter(subprocess.PIPE, subprocess.PIPE),
                    self._settings["memory_mb"],
                )
            self.warm_up()
            ours, theirs = socket.socketpair()
            with theirs:
                return _Forked(self, self.ask_server(theirs.fileno()), ours)
        except OSError as error:
            raise SandboxError(f"a sandbox could not be started: {error}") from error

    def ask_server(self, *descriptors: int) -> int:
        answer = b""
        with suppress(OSError):
            if self._server:
                control = self._server[1]
                socket.send_fds(control, [b"."], descriptors) if descriptors else control.send(b".")
                answer = control.recv(4)
        if len(answer) != 4:
            raise SandboxError("the sandbox's server was stopped from outside")
        return int.from_bytes(answer, "big", signed=True)

    def close(self) -> None:
        """Its last process must have been killed. The scratch folder is the caller's to remove."""
        if self._server:
            server, control = self._server
            with suppress(SandboxError):
                self.ask_server()  # Waits for the last child to be gone.
            server.kill()
            server.wait()
            control.close()
            self._server = None

    def _start_interpreter(self, stdin: Any, stdout: Any) -> subprocess.Popen[bytes]:
        # On Windows, a virtual environment's python.exe only starts the real one, whose use of time it wouldn't show.
        python = (
            getattr(sys, "_base_executable", sys.executable)
            if sys.platform == "win32"
            else sys.executable
        )
        command = [
            python,
            "-S",
            "-X",
            "utf8",
            "-c",
            BOOT,
            str(_PACKAGE.parent),
            json.dumps(self._settings),
        ]
        environment = {
            name: os.environ[name]
            for name in ("SYSTEMROOT", "LD_LIBRARY_PATH")
            if name in os.environ
        }
        environment |= dict.fromkeys(
            ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(self.folder)
        )
        environment |= dict.fromkeys(
            ("MALLOC_ARENA_MAX", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1"
        )
        environment |= dict.fromkeys(("USER", "LOGNAME", "USERNAME"), "student")
        environment |= {
            "PYTHONHASHSEED": "0",
            "MPLBACKEND": "Agg",
            "SDL_VIDEODRIVER": "dummy",
            "TZ": "UTC",
        }
        if (
            sys.platform == "win32"
        ):  # Conda keeps the libraries that Python's own modules need here.
            environment["PATH"] = os.pathsep.join(
                [sys.base_prefix, os.path.join(sys.base_prefix, "Library", "bin")]
            )
        before = _personality(0xFFFFFFFF)
        _personality(
            before | _ADDR_NO_RANDOMIZE
        )  # Before Python 3.12, the hash of None is its address.
        try:
            return subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, env=environment, cwd=self.folder,
                start_new_session=True,
            )  # fmt: skip
        finally:
            _personality(before)


def confinement_gaps() -> str:
    """What student code will be able to do here that it shouldn't. Known before any of it runs."""
    from grader.sandbox.confinement.linux import available

    there = available(os.environ.get("GRADER_SANDBOX_WITHOUT", "").split(","))
    gaps = [] if "seccomp" in there else ["use the network"]
    if "landlock" not in there:
        is_root = sys.platform == "linux" and os.geteuid() == 0
        gaps.insert(
            0, "use any file that is open to all users" if is_root else "read and change your files"
        )
    return ", and ".join(gaps)


def _personality(flags: int) -> int:
    if sys.platform != "linux":
        return 0
    import ctypes

    return max(0, int(ctypes.CDLL(None).personality(ctypes.c_ulong(flags))))


def _library_path() -> list[str]:
    """The standard library and the installed packages, but not what a .pth file or PYTHONPATH adds."""
    standard = Path(sysconfig.get_path("stdlib"))
    installed = {
        *site.getsitepackages(),
        *([site.getusersitepackages()] if site.ENABLE_USER_SITE else []),
    }
    return [
        entry
        for entry in sys.path
        if Path(entry) == standard
        or Path(entry).name in ("lib-dynload", "DLLs")
        or (entry in installed and Path(entry).name.endswith("-packages"))
    ]


class _Memory(NamedTuple):
    reserved: int = 0
    used: int = 0


def _linux_facts(pid: int, name: str) -> bytes:
    """Read without `open`, which a test may have patched."""
    try:
        descriptor = os.open(f"/proc/{pid}/{name}", os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.read(descriptor, 4096)
    except OSError:
        return b""
    finally:
        os.close(descriptor)


def _linux_memory(pid: int) -> _Memory:
    return _parse_memory(_linux_facts(pid, "statm"))


def _parse_memory(statm: bytes) -> _Memory:
    reserved, used, *_ = statm.split() or (0, 0)
    return _Memory(int(reserved) * mmap.PAGESIZE, int(used) * mmap.PAGESIZE)


def _linux_status(pid: int) -> list[bytes]:
    return _linux_facts(pid, "stat").rpartition(b") ")[2].split()


def _linux_cpu_seconds(pid: int) -> float:
    try:
        return time.clock_gettime(~pid << 3 | 2)  # The clock that clock_getcpuclockid gives.
    except OSError:
        return 0.0


def _linux_wants_cpu(pid: int) -> bool:
    return _linux_status(pid)[:1] in ([b"R"], [b"D"], [b"T"])


def _linux_is_over(pid: int) -> bool:
    status = _linux_status(pid)
    return not status or bool(int(status[6]) & _PF_EXITING)


class _Forked:
    def __init__(self, launcher: Launcher, pid: int, channel: socket.socket) -> None:
        self._launcher, self._pid, self._channel = launcher, pid, channel
        self._unsent = memoryview(b"")
        self._statm: int | None = None
        self._poll = select.poll()
        self._poll.register(channel, select.POLLIN)
        channel.setblocking(False)

    def send(self, data: bytes) -> None:
        self._unsent = memoryview(data)
        self._flush()

    def _flush(self) -> None:
        try:
            self._unsent = self._unsent[self._channel.send(self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent = memoryview(b"")
        self._poll.modify(self._channel, select.POLLIN | (select.POLLOUT if self._unsent else 0))

    def receive(self, timeout: float) -> bytes | None:
        while events := self._poll.poll(timeout * 1000):
            if events[0][1] != select.POLLOUT:
                try:
                    return self._channel.recv(2**17)
                except OSError:
                    return b""
            self._flush()
        return None

    def cpu_seconds(self) -> float:
        return _linux_cpu_seconds(self._pid)

    def memory_bytes(self) -> int:
        return self._memory().used

    def reserved_bytes(self) -> int:
        return self._memory().reserved

    def _memory(self) -> _Memory:
        """Read before every test, so the file is kept open."""
        try:
            if self._statm is None:
                self._statm = os.open(f"/proc/{self._pid}/statm", os.O_RDONLY)
            return _parse_memory(os.pread(self._statm, 256, 0))
        except OSError:
            return _Memory()

    def wants_cpu(self) -> bool:
        return _linux_wants_cpu(self._pid)

    def is_over(self) -> bool:
        return _linux_is_over(self._pid)

    def kill(self) -> None:
        if (
            self._channel.fileno() >= 0
        ):  # The server reaps only when asked, so the id is still this child's.
            with suppress(ProcessLookupError):
                os.kill(self._pid, 9)
            self._channel.close()
            if self._statm is not None:
                os.close(self._statm)

    def wait(self) -> int:
        return self._launcher.ask_server()


class _Spawned:
    """Windows can't wait on a pipe with a timeout, so a thread attends to each direction."""

    def __init__(self, process: subprocess.Popen[bytes], memory_mb: Any) -> None:
        self._process = process
        if (
            sys.platform != "linux"
        ):  # There, psutil would read /proc with an `open` that a test may have patched.
            import psutil

            self._gone, self._facts = psutil.Error, psutil.Process(process.pid)
        self._job = None
        if sys.platform == "win32":
            from grader.sandbox.confinement.windows import Job

            self._job = Job(process.pid, memory_mb)
        self._incoming: queue.Queue[bytes] = queue.Queue(maxsize=16)
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._killed = False
        for work in (self._read, self._write):
            threading.Thread(target=work, daemon=True).start()

    def _read(self) -> None:
        with self._process.stdout as pipe:  # type: ignore[union-attr]
            data = b"."
            while data and not self._killed:
                try:
                    data = os.read(pipe.fileno(), 2**17)
                except OSError:
                    data = b""
                self._incoming.put(data)

    def _write(self) -> None:
        with suppress(OSError), self._process.stdin as pipe:  # type: ignore[union-attr]
            for data in iter(self._outgoing.get, b""):
                pipe.write(data)
                pipe.flush()

    def send(self, data: bytes) -> None:
        self._outgoing.put(data)

    def receive(self, timeout: float) -> bytes | None:
        try:
            return self._incoming.get(timeout=timeout)
        except queue.Empty:
            return None

    def cpu_seconds(self) -> float:
        if sys.platform == "linux":
            return _linux_cpu_seconds(self._process.pid)
        with suppress(self._gone, OSError):
            return float(sum(self._facts.cpu_times()[:2]))
        return 0.0

    def memory_bytes(self) -> int:
        if sys.platform == "linux":
            return _linux_memory(self._process.pid).used
        with suppress(self._gone, OSError):
            return int(self._facts.memory_info().rss)
        return 0

    def reserved_bytes(self) -> int:
        if sys.platform == "linux":
            return _linux_memory(self._process.pid).reserved
        with suppress(self._gone, OSError):
            memory = self._facts.memory_info()
            return int(memory.vms if sys.platform == "win32" else memory.rss)
        return 0

    def wants_cpu(self) -> bool:
        return sys.platform == "linux" and _linux_wants_cpu(self._process.pid)

    def is_over(self) -> bool:
        return _linux_is_over(self._process.pid)

    def kill(self) -> None:
        self._killed = True
        self._process.kill()
        self._outgoing.put(b"")
        while not self._incoming.empty():
            self._incoming.get()
        self._process.wait()
        if self._job:
            self._job.close()

    def wait(self) -> int:
        return self._process.wait()
