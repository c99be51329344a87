"""The files of a lab, read into memory."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from grader.errors import LabError, suggestion
from grader.formats.text import decode_text
from grader.model import LabBundle

from .settings import Lab

MAX_LAB_BYTES = 64 * 2**20
_NOT_FOR_THE_JUDGE = ("assignment.yaml", "assignment.yml", "README.md")


def load_bundle(lab: Lab) -> LabBundle:
    checks = tuple({check.id: check for part in lab.parts for check in part.checks}.values())
    reads_starter = any(check.kind == "rule" and check.text == "header" for check in checks)
    staff = {}
    for name, content in read_tree(lab.folder):
        if is_provided(lab, name) or not (
            name in (*_NOT_FOR_THE_JUDGE, *lab.files)
            or (name.startswith("starter/") and not reads_starter)
        ):
            staff[name] = content
    named = [
        (check.id, check.text.partition("::")[0]) for check in checks if check.kind == "pytest"
    ]
    for key, name in [*named, *(("provided", name) for name in lab.provided)]:
        if not any(
            found == name or (key == "provided" and found.startswith(f"{name}/")) for found in staff
        ):
            raise LabError(
                f"{lab.places[key]}: '{name}' is not in {lab.folder}. {suggestion(name, staff)}"
            )
    reference = {} if lab.kit else dict(read_tree(lab.reference_folder))
    for name in () if lab.kit else lab.files:
        if name.endswith(".py") and name not in reference:
            raise LabError(
                f"The reference solution is missing. Put it in {lab.reference_folder / name}."
            )
    provided = tuple(name for name in staff if is_provided(lab, name))
    if clash := set(provided) & set(lab.files):
        raise LabError(
            f"{lab.places['provided']}: {min(clash)} is in both 'files' and 'provided'. Keep one."
        )
    return LabBundle(
        lab.name,
        lab.files,
        checks,
        staff,
        reference,
        provided,
        lab.setup,
        lab.strict,
        lab.policy.limits,
    )


def is_provided(lab: Lab, name: str) -> bool:
    return any(name == entry or name.startswith(f"{entry}/") for entry in lab.provided)


def read_tree(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Each file below the folder, but for caches and editors' leftovers. Python source comes as UTF-8."""
    total = 0
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if not path.is_file() or any(
            p.startswith(".") or p == "__pycache__" or p.endswith("~") for p in name.parts
        ):
            continue
        if (total := total + path.stat().st_size) > MAX_LAB_BYTES:
            raise LabError(f"{folder} holds more than 64 MB. Move out what the tests don't need.")
        content = path.read_bytes()
        yield name.as_posix(), decode_text(content).encode() if path.suffix == ".py" else content
