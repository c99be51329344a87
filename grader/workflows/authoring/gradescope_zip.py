"""The autograder zip for Gradescope: the lab, the grader's own wheel, and the two scripts that Gradescope runs."""

from __future__ import annotations

import base64
import io
import zipfile
from collections.abc import Mapping
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

import grader
from grader.course import Lab
from grader.course.lab_files import read_tree
from grader.errors import UserError
from grader.workflows.prepare import keep_draws, make_key, read_bundle

_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
if ! python3 -c 'import ensurepip' 2>/dev/null; then
    apt-get update && apt-get install -y python3-venv
fi
# Beside the system's Python, which Gradescope itself uses; and outside source/, which students may not enter.
python3 -m venv "$source/../grader-env"
"$source/../grader-env/bin/pip" install "$source"/*.whl
if [ -f "$source/requirements.txt" ]; then
    "$source/../grader-env/bin/pip" install -r "$source/requirements.txt"
fi
chmod go-rwx "$source"
"""
_RUN = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
[ -d source ] || cd ..
exec grader-env/bin/grader gradescope "$PWD"
"""


def autograder_zip(lab: Lab) -> bytes:
    """Raises LabError if the reference fails the lab."""
    if lab.kit:
        raise UserError(
            f"{lab.course.root} is a student kit. Release from the course that it came from."
        )
    make_key(lab, bundle := read_bundle(lab))
    keep_draws(lab, bundle)
    files = {"setup.sh": _SETUP.encode(), "run_autograder": _RUN.encode(), **_own_wheel()}
    for folder in (lab.folder, lab.reference_folder):
        prefix = folder.relative_to(lab.course.root).as_posix()
        files |= {f"course/{prefix}/{name}": content for name, content in read_tree(folder)}
    for name, target in (
        ("config.yaml", "course/config.yaml"),
        ("requirements.txt", "requirements.txt"),
    ):
        if (lab.course.root / name).exists():
            files[target] = (lab.course.root / name).read_bytes()
    return _zipped(files)


def _zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the modes hold wherever the zip was made.
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _own_wheel() -> dict[str, bytes]:
    """Packed from the running copy, so it is the grader that the lab was verified with, and needs no build tools.

    The bundled labs are left out: their references would be readable where there is no Landlock.
    """
    installed, package = distribution("lab-grader"), Path(grader.__file__).parent
    files = {
        f"grader/{path.relative_to(package).as_posix()}": path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.is_file()
        and {"bundled", "samples", "__pycache__"}.isdisjoint(path.relative_to(package).parts)
    }
    stem = f"lab_grader-{installed.version}"
    for name in ("METADATA", "entry_points.txt"):
        files[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{stem}.dist-info/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: grader\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = [
        f"{name},sha256={base64.urlsafe_b64encode(sha256(content).digest()).decode().rstrip('=')},{len(content)}\n"
        for name, content in files.items()
    ]
    files[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()
    return {f"{stem}-py3-none-any.whl": _zipped(files)}
