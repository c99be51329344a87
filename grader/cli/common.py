"""What several commands share."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.errors import UserError
from grader.formats.text import inert

if TYPE_CHECKING:
    from rich.console import Console

    from grader.course import Course

EXISTING = click.Path(exists=True, path_type=Path)
ANY_PATH = click.Path(path_type=Path)
course_option = click.option(
    "--course",
    "root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The course folder. By default, the nearest one upward.",
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 512), help="How many at once. By default, one per core."
)
format_option = click.option(
    "--format", "form", type=click.Choice(["text", "json"]), default="text"
)


def find_course(root: Path | None, *, or_bundled: bool = False) -> Course:
    """`or_bundled` is for commands that need only labs, and store nothing."""
    from grader.course import bundled_root, find_root, load_course

    root = root or find_root(Path.cwd())
    if root is None and or_bundled:
        warn("This folder is not in a course, so the bundled example labs are used.")
        root = bundled_root()
    if root is None:
        raise UserError(
            "This folder is not in a course. Give --course DIR, or start one with: grader init DIR"
        )
    course = load_course(root)
    if or_bundled:
        course.require_labs()
    return course


def terminal() -> Console:
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, 110)
    return console


def say(message: str) -> None:
    click.echo(inert(message))


def warn(message: str) -> None:
    click.echo(inert(message), err=True)


def deliver(files: Iterable[tuple[str, bytes]], out: Path | None, default_name: str) -> None:
    """Named files go in the folder `out`. One without a name goes to the file `out`, or else to standard output."""
    count = 0
    for name, content in files:
        if out is None and name:
            raise UserError(
                "This writes a file for each student. Give a folder with --out, or name one student."
            )
        if out is None:
            sys.stdout.buffer.write(content)
            continue
        is_folder = out.is_dir() or (not out.suffix and default_name.endswith(".html"))
        target = out / name if name else out / default_name if is_folder else out
        target.parent.mkdir(parents=True, exist_ok=True)
        # Excel takes a CSV for UTF-8 only if it is marked so.
        marked = (
            default_name.endswith(".csv")
            and content.startswith(b"id,name,")
            and not content.isascii()
        )
        target.write_bytes(b"\xef\xbb\xbf" * marked + content)
        count += 1
    if out:
        warn(f"Wrote {count} files in {out}." if count != 1 else f"Wrote {target}.")
