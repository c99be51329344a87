"""The notebooks among an author's files, read as students' are."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from grader.course import Lab
from grader.course.file_names import script_name
from grader.errors import LabError
from grader.judge.answer_key import EXAMPLE_FOLDERS


def as_scripts(files: Mapping[str, bytes], lab: Lab, folder: Path) -> dict[str, bytes]:
    """Each notebook that stands for one of the lab's files, or is an example, becomes its code.

    `folder` is where the files are, for messages.
    """
    scripts = dict(files)
    for name in files:
        script = script_name(name)
        is_wanted = script in lab.files or name.startswith(EXAMPLE_FOLDERS)
        is_report = name in lab.files
        is_outranked = script in files and name not in lab.notebooks
        if script != name and is_wanted and not is_report and not is_outranked:
            del scripts[name]
            scripts |= _read(name, files, folder)
    return scripts


def _read(name: str, files: Mapping[str, bytes], folder: Path) -> dict[str, bytes]:
    # Few labs have a notebook, and every check would wait for these.
    from grader.intake.file_types import read_code
    from grader.intake.neighbours import files_beside
    from grader.intake.notebook.reader import NotPython

    try:
        code = read_code(name, files[name], files_beside(name, files))
    except NotPython as problem:
        raise LabError(f"{folder / name} is {problem}") from None
    written = {} if name.startswith(EXAMPLE_FOLDERS) else code.written
    return {**written, script_name(name): code.text.encode()}
