"""Notices when a student saves their work."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

from grader.languages import ENDINGS

_POLL_SECONDS = 0.2
_CODE = ("*/*.py", "*.h", *(f"*{ending}" for ending in ENDINGS))


def each_save(path: Path) -> Iterator[None]:
    """Yields at once, and then whenever the work at `path` has changed. It never ends."""
    while True:
        seen = _save_times(path)  # Before yielding, so that a save during a check counts.
        yield
        while _save_times(path) == seen:
            time.sleep(_POLL_SECONDS)


def _save_times(path: Path) -> dict[Path, int]:
    """Of the file, and of the code beside it and in packages there, which it may import."""
    try:
        folder = path if path.is_dir() else path.parent
        files = [path, *(file for pattern in _CODE for file in folder.glob(pattern))]
        return {file: file.stat().st_mtime_ns for file in files if file.is_file()}
    except OSError:
        return {}
