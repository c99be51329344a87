"""Judges on the workers of a Dask cluster. The lab is sent once, no disk is shared, and only the caller stores."""

from __future__ import annotations

import os
import pickle
import queue
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from grader.errors import UserError
from grader.judge.answer_key import bundle_digest
from grader.model import Run, from_json, to_json
from grader.sandbox.host.launcher import SandboxError, confinement_gaps

from .pool import DELIVERY_SECONDS, TRIES, Deliver, Files, Job, work_for

_CONNECT_SECONDS = 10
_FETCH_SECONDS = 5
_DESERTED = (
    "The cluster has no workers left. What was finished is kept. "
    "Start a worker to go on, or press Ctrl-C and run this again later."
)
_RESUMED = "The cluster has a worker again, and grading goes on."


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise UserError(
            '--cluster needs Dask. In the grader\'s clone, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, and that it runs."
        ) from None
    with client:
        yield Cluster(client)


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    def judge_all(
        self,
        job: Job,
        works: Sequence[str],
        fetch: Callable[[str], Files],
        deliver: Deliver,
        warn: Callable[[str], None],
    ) -> None:
        client, name = self._client, f"grader-{uuid.uuid4().hex}"
        if not client.nthreads():
            warn("The cluster has no workers. Waiting for the cluster's first worker.")
            client.wait_for_workers(1)
        try:
            for gaps in set(client.run(confinement_gaps).values()) - {""}:
                warn(f"Student code is not fully confined on some workers: it can {gaps}.")
            client.register_plugin(_plugin(pickle.dumps(job), bundle_digest(job.bundle)), name=name)
        except Exception as error:
            raise SandboxError(
                f"the workers can't load the lab ({error!r}); each needs this grader installed"
            ) from None
        try:
            self._run(name, iter(works), fetch, deliver, warn)
        finally:
            with suppress(
                Exception
            ):  # The hidden tests should not outstay the run, even on a cluster that is failing.
                client.unregister_worker_plugin(name)

    def _run(
        self,
        name: str,
        waiting: Iterator[str],
        fetch: Callable[[str], Files],
        deliver: Deliver,
        warn: Callable[[str], None],
    ) -> None:
        import asyncio

        from distributed import KilledWorker

        client, finished = self._client, queue.SimpleQueue[Any]()
        running: dict[Any, str] = {}
        done: list[tuple[str, Run]] = []
        window, delivered = 0, 0.0
        had_workers = True
        try:
            while True:
                if time.monotonic() - delivered > DELIVERY_SECONDS:
                    batch, done, delivered = done, [], time.monotonic()
                    deliver(batch)
                    threads = sum(client.nthreads().values())
                    window = 8 * max(1, threads)  # Only so many are held in memory at once.
                    if bool(threads) != had_workers:
                        had_workers = bool(threads)
                        warn(_RESUMED if threads else _DESERTED)
                for work in islice(waiting, max(0, window - len(running))):
                    running[
                        future := client.submit(_judge, name, dict(fetch(work)), pure=False)
                    ] = work
                    future.add_done_callback(finished.put)
                if not running:
                    return
                with suppress(queue.Empty):
                    future = finished.get(timeout=DELIVERY_SECONDS)
                    patience = _FETCH_SECONDS if had_workers else DELIVERY_SECONDS
                    try:
                        run = from_json(future.result(timeout=patience), Run)
                    except (TimeoutError, asyncio.TimeoutError):
                        # The result went with its worker, and must wait for another.
                        finished.put(future)
                        continue
                    except KilledWorker:
                        run = Run(error="Several workers died while they held this submission.")
                    done.append((running.pop(future), run))
        except Exception as error:
            if client.status != "running" or type(error).__module__.startswith(
                ("distributed", "concurrent")
            ):
                raise SandboxError(f"the cluster was lost ({error!r})") from None
            raise
        finally:
            deliver(done)


def _plugin(job: bytes, key: str) -> Any:
    from distributed import WorkerPlugin

    class Lab(WorkerPlugin):
        """Reaches workers that join later, too."""

        def setup(self, worker: Any) -> None:
            self.judges = _Judges(job, key)

        def teardown(self, worker: Any) -> None:
            self.judges.close()

    return Lab()


def _judge(name: str, files: Files) -> bytes:
    from distributed import get_worker

    plugin: Any = get_worker().plugins[name]
    return bytes(plugin.judges.judge(files))


class _Judges:
    """A judge needs a process to itself, and Dask runs tasks in threads. So each task borrows one from here."""

    def __init__(self, job: bytes, key: str) -> None:
        self._job, self._fits = job, bundle_digest(pickle.loads(job).bundle) == key
        self._idle: list[Connection] = []
        self._processes: list[subprocess.Popen[bytes]] = []

    def judge(self, files: Files) -> bytes:
        if not self._fits:
            return to_json(
                Run(error=f"{socket.gethostname()} has another version of Python or of the grader.")
            )
        for _ in range(TRIES):
            with suppress(EOFError, OSError):
                pipe = self._borrow()
                pipe.send(files)
                result = pipe.recv_bytes()
                self._idle.append(pipe)
                return result
        return to_json(Run(error=f"The grader's worker died {TRIES} times on this submission."))

    def _borrow(self) -> Connection:
        with suppress(IndexError):
            return self._idle.pop()
        ours, theirs = socket.socketpair()
        with theirs:
            program = f"import sys; sys.path[0] = {str(Path(__file__).parents[2])!r}; import grader.execution.cluster as c; c.serve()"
            command = [sys.executable, "-c", program, str(theirs.fileno()), str(os.getpid())]
            environment = {**os.environ, "PYTHONHASHSEED": "0"}
            self._processes.append(
                subprocess.Popen(command, env=environment, pass_fds=[theirs.fileno()])
            )
        pipe: Connection = Connection(ours.detach())
        pipe.send_bytes(self._job)
        return pipe

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()


def serve() -> None:
    pipe: Connection = Connection(int(sys.argv[1]))
    work_for(pipe.recv(), pipe, int(sys.argv[2]))
