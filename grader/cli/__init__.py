"""Parses arguments, calls the stages and shows progress. Each command imports what it needs, to start quickly."""

from __future__ import annotations

import os
import sys
from typing import NoReturn

import click

from grader.cli import authoring, checking, grading, insight, marking, reporting, setting_up
from grader.errors import UserError
from grader.formats.text import inert

COMMANDS_BY_USER = {
    "For students": ("check",),
    "For instructors": ("demo", "init", "doctor", "list", "grade", "report", "similar"),
    "For TAs": (
        "settle",
        "groups",
        "mark",
        "comment",
        "sheet",
        "extend",
        "accommodate",
        "excuse",
        "history",
    ),
    "For lab authors": ("new", "verify", "release"),
}


class _GroupedByUser(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for name in self.commands)
        for heading, names in COMMANDS_BY_USER.items():
            rows = []
            for name in names:
                # With no limit, a long summary is wrapped, where click would cut it short.
                summary = self.commands[name].get_short_help_str(limit=sys.maxsize)
                rows.append((name.ljust(width), summary))
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(cls=_GroupedByUser, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lab-grader", prog_name="grader")
def grader() -> None:
    """Grade Python programming labs. To see it at work: grader demo"""


for _module in (setting_up, checking, grading, reporting, marking, insight, authoring):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            grader.add_command(_command)


def _stop(code: int, message: str) -> NoReturn:
    click.echo(inert(message), err=True)
    sys.exit(code)


def run() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        code = grader.main(prog_name="grader", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except UserError as error:
        _stop(2, f"Error: {error}")
    except (click.Abort, KeyboardInterrupt):
        _stop(130, "Interrupted. What was finished is kept; run the same command to go on.")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(0)
    except SystemExit:
        raise
    except BaseException as error:
        _stop(*_explain(error))
    sys.exit(code if isinstance(code, int) else 0)


def _explain(error: BaseException) -> tuple[int, str]:
    import sqlite3
    import traceback

    from grader.sandbox.host.launcher import SandboxError

    if isinstance(
        error,
        PermissionError
        | FileNotFoundError
        | NotADirectoryError
        | IsADirectoryError
        | FileExistsError,
    ):
        return (
            2,
            f"Error: {error.filename}: {error.strerror}. Check the path, and that you may use it.",
        )
    if isinstance(error, OSError | sqlite3.OperationalError | SandboxError):
        advice = (
            "Free some space" if "full" in str(error) or "space" in str(error) else "Put that right"
        )
        return (
            3,
            f"The grader failed: {error}. What was stored is kept. {advice}, and run the command again.",
        )
    details = "".join(traceback.format_exception(error))
    return (
        3,
        f"{details}\nThe grader failed. This is a bug in it, and no fault of anyone's work. Nothing stored is lost.",
    )
