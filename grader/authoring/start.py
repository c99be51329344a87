"""A new course."""

from __future__ import annotations

import shutil
from pathlib import Path

from grader.course import bundled_root, load_course
from grader.errors import UserError

_CONTENTS = ("assignments", "reference", "config.yaml")


def start_course(folder: Path) -> list[str]:
    """Copy the bundled labs into the folder, and give their names. Nothing is overwritten."""
    for name in _CONTENTS:
        if (folder / name).exists():
            raise UserError(f"{folder / name} exists already. Choose a folder that holds no course.")
    source = bundled_root()
    for name in _CONTENTS:
        for path in [source / name, *(source / name).rglob("*")]:
            if path.is_file() and "__pycache__" not in path.parts:
                target = folder / path.relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)  # Without modes: an installed copy may be read-only.
    return load_course(folder).lab_names()
