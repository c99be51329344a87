"""A pool of judges in their own processes. One that dies costs a retry, and never a student's points."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any

from grader.errors import LabError
from grader.judge.answer_key import AnswerKey
from grader.judge.judge import Judge
from grader.model import LabBundle, Run, from_json, to_json
from grader.sandbox.host.launcher import SandboxError
from grader.sandbox.host.scratch import sweep

Files = Mapping[str, bytes]
Deliver = Callable[[list[tuple[str, Run]]], None]
TRIES = 3
DELIVERY_SECONDS = 0.25


@dataclass(frozen=True)
class Job:
    """What every worker needs, sent to it once."""

    bundle: LabBundle
    key: AnswerKey
    secrets: tuple[str, ...] = ()
    fail_fast: bool = False


class Grading:
    """The unit of work, here and on a cluster: files in, a Run out."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._judge: Judge | None = None

    def __call__(self, files: Files) -> Run:
        for _ in range(TRIES):
            try:
                self._judge = self._judge or Judge(
                    self._job.bundle, self._job.key, self._job.secrets
                )
                return self._judge.grade(files, fail_fast=self._job.fail_fast)
            except LabError as error:
                return Run(error=f"The lab is at fault: {error}")
            except SandboxError as error:
                problem = f"The grader failed: {error}."
            except Exception:
                problem = f"The grader failed:\n{traceback.format_exc(limit=-4)}"
            self.close()
        return Run(error=problem)

    def close(self) -> None:
        if self._judge:
            self._judge.close()
            self._judge = None


def available_cores() -> int:
    """What the affinity mask and the container's quota leave to this process."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    for quota_file, period_file in _quota_files():
        with suppress(OSError, ValueError), open(quota_file) as quota, open(period_file) as period:
            if (allowed := int(quota.read().split()[0])) > 0:
                cores = min(cores, -(-allowed // int(period.read().split()[-1])))
    return (
        min(cores, 60) if sys.platform == "win32" else cores
    )  # Windows can wait on no more at once.


def _quota_files() -> list[tuple[str, str]]:
    groups = [""]
    with suppress(OSError), open("/proc/self/cgroup") as file:
        parts = next((line[4:].strip().split("/") for line in file if line.startswith("0::")), [])
        groups += ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    old = ("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us")
    return [old, *((f"/sys/fs/cgroup/{group}/cpu.max",) * 2 for group in groups)]


def work_for(job: Job, pipe: Any, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The main process decides what Ctrl-C means.
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(1, signal.SIGKILL, 0, 0, 0)  # PR_SET_PDEATHSIG
        if os.getppid() != parent:
            return
    grading = Grading(job)
    try:
        with suppress(EOFError, OSError):
            while (files := pipe.recv()) is not None:
                pipe.send_bytes(to_json(grading(files)))
    finally:
        grading.close()


def judge_each(
    job: Job,
    works: Mapping[str, Files],
    jobs: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Run]:
    runs: dict[str, Run] = {}

    def deliver(batch: list[tuple[str, Run]]) -> None:
        runs.update(batch)
        progress(len(runs), len(works))

    judge_all(job, list(works), works.__getitem__, deliver, jobs)
    return {name: runs[name] for name in works}


def judge_all(
    job: Job, works: Sequence[str], fetch: Callable[[str], Files], deliver: Deliver, jobs: int
) -> None:
    """Judge each work. Results are delivered a few at a time, and those in hand are delivered if it is interrupted."""
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    waiting = deque((work, 1) for work in works)
    processes: dict[Any, Any] = {}
    busy: dict[Any, tuple[str, int]] = {}
    done: list[tuple[str, Run]] = []
    delivered = time.monotonic()

    def hire() -> Any:
        ours, theirs = context.Pipe()
        process = context.Process(target=work_for, args=(job, theirs, os.getpid()), daemon=True)
        process.start()
        theirs.close()
        processes[ours] = process
        return ours

    def assign(pipe: Any) -> None:
        if waiting:
            busy[pipe] = waiting.popleft()
        with suppress(OSError):  # If it has died, the next wait shows that.
            pipe.send(dict(fetch(busy[pipe][0])) if pipe in busy else None)

    try:
        for pipe in [hire() for _ in range(min(jobs, len(works)))]:
            assign(pipe)
        while busy:
            ready: list[Any] = wait(list(busy), DELIVERY_SECONDS)
            for pipe in ready:
                work, tries = busy.pop(pipe)
                try:
                    result = pipe.recv_bytes()
                except (EOFError, OSError):
                    if tries < TRIES:
                        waiting.append((work, tries + 1))
                    else:
                        done.append(
                            (
                                work,
                                Run(
                                    error=f"The grader's worker died {TRIES} times on this submission."
                                ),
                            )
                        )
                    assign(hire())
                else:
                    assign(pipe)
                    done.append((work, from_json(result, Run)))
            if done and time.monotonic() - delivered > DELIVERY_SECONDS:
                batch, done, delivered = done, [], time.monotonic()
                deliver(batch)
    finally:
        for pipe, process in processes.items():
            if not busy and not waiting:
                process.join(5)
            process.kill()
            process.join()
            pipe.close()
        sweep()
        if done:
            deliver(done)
