"""Runs a Python file as a program, in the sandbox."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from grader.analysis.own_modules import module_of
from grader.judge.submission import LoadedSubmission
from grader.model import ProgramRun
from grader.sandbox.host.record import Call
from grader.sandbox.host.terms import Halted

from .behaviour import Behaviour, Draw

_EXIT_CODES = 256


class Launch(Struct, frozen=True):
    run: ProgramRun
    files: Mapping[str, bytes]
    """To be put in its folder first."""
    draws: Sequence[Draw] = ()
    draws_by_place: bool = False
    wanted: Collection[str] | None = None
    """The files to bring back, if not all that it writes."""


class Ran(Struct):
    behaviour: Behaviour
    error: BaseException | None = None
    """What ended it, unless it ended by itself."""


def run_python(submission: LoadedSubmission, launch: Launch) -> Ran:
    """Within a test that has begun. The sandbox is left running, to be asked what was drawn."""
    ran = _run_once(submission, launch, answers_pauses=False)
    if ran.behaviour.ending == "asks" and submission.sandbox.record.console.met_a_pause:
        # It only waits to be closed, as in input("Press Enter").
        submission.begin_again()
        ran = _run_once(submission, launch, answers_pauses=True)
    return ran


def _run_once(submission: LoadedSubmission, launch: Launch, *, answers_pauses: bool) -> Ran:
    sandbox, run = submission.sandbox, launch.run
    program = run.program or submission.bench.bundle.graded_files[0]
    sandbox.restart_as_program()
    record = sandbox.record
    record.console.feed(run.typed)
    record.console.answers_pauses = answers_pauses
    record.calls.append(Call(program))
    steering = {
        "script": list(launch.draws),
        "by_place": launch.draws_by_place,
        "wanted": None if launch.wanted is None else list(launch.wanted),
    }
    ran = Ran(Behaviour(events=record.console.events))
    try:
        reply = sandbox.request(
            "steered_run", module_of(program), list(run.args), dict(launch.files), steering
        )
        match reply:
            case (int(code), dict(files)) if all(type(data) is bytes for data in files.values()):
                ran.behaviour.exit_code = code % _EXIT_CODES
                ran.behaviour.files = files
                gone = (name for name in launch.files if not os.path.lexists(sandbox.folder / name))
                ran.behaviour.removed = list(gone)
            case _:
                sandbox.fail("garbled")
    except BaseException as error:
        if not sandbox.raised(error):
            raise
        ran.error = record.halted or error
        is_starved = isinstance(ran.error, EOFError) and bool(record.starved_at)
        keeps_asking = isinstance(ran.error, Halted) and ran.error.kind == "input"
        ran.behaviour.ending = "asks" if is_starved or keeps_asking else "raises"
        ran.behaviour.raised = type(ran.error).__name__
    return ran


def draws_made(reference: LoadedSubmission) -> list[Draw]:
    sandbox = reference.sandbox
    return [] if sandbox.record.halted else list(sandbox.request("draws"))
